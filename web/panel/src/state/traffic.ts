// The feed and the selection that the views share.

import { computed, effect, signal, untracked } from '@preact/signals';
import type { Row } from '../types.ts';
import { access } from './api.ts';
import { Feed } from './feed.ts';
import { route } from './route.ts';
import { edits, filters, goWithin, runId, scope } from './scope.ts';

/** The last feed that had something to say. It stays on show while the next one loads. */
export const feed = signal<Feed>();
export const filterError = signal<string>();

export const selectedId = computed(() => Number(route.value.call) || undefined);
export const comparedId = computed(() => Number(route.value.diff) || undefined);
/** Whether the next entry that is picked is compared with the selected one. */
export const isPicking = signal(false);

let lastScope: string | undefined;

effect(() => {
  void edits.value;
  if (!filters.value || access.value !== 'granted') return;
  const terms = filters.value;
  const start = (scope.peek() !== lastScope && selectedId.peek()) || 'newest';
  const next = untracked(() => new Feed(terms, start, runId.value !== undefined));
  lastScope = scope.peek();
  const stop = effect(() => {
    filterError.value = next.error.value;
    if (next.isLoaded.value) feed.value = next;
  });
  return () => {
    stop();
    next.close();
  };
});

// Someone who has scrolled is reading, so a newer run must not take this one's place.
effect(() => {
  if (feed.value?.isFollowing.value === false && scope.peek()) untracked(() => goWithin({}, 'replace'));
});

effect(() => {
  void selectedId.value;
  isPicking.value = false;
});

export function select({ id }: Pick<Row, 'id'>, { compare = false, replace = false } = {}): void {
  const selected = selectedId.peek();
  const compares = (compare || isPicking.peek()) && selected !== undefined && selected !== id;
  isPicking.value = false;
  goWithin(
    compares ? { diff: String(id) } : { call: String(id), diff: undefined },
    replace ? 'replace' : 'push',
  );
}

export const isOpen = ({ status, kind }: Row): boolean =>
  (kind === 'call' || kind === 'http') && (status === 'pending' || status === 'timeout');
