// The agents' tools, as the pane calls them, and the page that they are called for.

import { computed, effect, signal } from '@preact/signals';
import { useLayoutEffect, useState } from 'preact/hooks';
import { attempt, save } from '../state/actions.ts';
import { ask, messageOf, post, Refusal } from '../state/api.ts';
import { about, isVisible, RETRY_MS } from '../state/connection.ts';
import type { Loaded } from '../state/load.ts';
import { route } from '../state/route.ts';
import { changeOf, sleep } from '../state/waiting.ts';

interface Offer {
  /** Has each tool that the config leaves on for this browser. */
  takesPage: Record<string, boolean>;
  /** Those that apply to the project. */
  groups: string[];
  app: string | null;
}

export interface Page {
  id: string;
  url?: string;
  title?: string;
  angular?: string;
  build?: string;
  zoneless?: boolean;
  note?: string;
}

export const offer = signal<Offer>();
// `about` is read anew on reconnecting, perhaps to a server with another config.
effect(() => {
  if (about.value)
    ask<Offer>('angular/offer').then(
      (answer) => (offer.value = answer),
      () => undefined,
    );
});

export const isOn = (tool: string): boolean => offer.value?.takesPage[tool] !== undefined;
export const applies = (group: string): boolean => Boolean(offer.value?.groups.includes(group));

export const pages = signal<Page[]>();
let usualId: string | undefined;
/** The one that the link names. Otherwise the first, which stays chosen while it is open. */
export const page = computed(() => {
  const [all = [], wanted] = [pages.value, route.value.page];
  if (wanted) return all.find(({ id }) => id === wanted);
  const usual = all.find(({ id }) => id === usualId) ?? all[0];
  usualId = usual?.id;
  return usual;
});
export const pageId = computed(() => page.value?.id);

const requestOf = (tool: string, args: object): object => ({
  tool,
  arguments: offer.value?.takesPage[tool] ? { page: pageId.value, ...args } : args,
});

export const call = <T>(tool: string, args: object = {}): Promise<T> =>
  ask<T>('angular/call', requestOf(tool, args));

/** Rises after each action, so that what is on show is read again at once. */
const actions = signal(0);

/** Runs `action`, and tells the person what it returns, or why they could not do `what`. */
export async function doing(what: string, action: () => Promise<string>): Promise<void> {
  await attempt(what, action);
  actions.value++;
}

export const act = (what: string, done: string, tool: string, args: object): Promise<void> =>
  doing(what, () => call(tool, args).then(() => done));

/** An export comes in the answer or, if it is large, as the path of a file. */
export const download = (tool: string, args: object, key: string, name: string): Promise<void> =>
  attempt('export', async () => {
    const answer = await call<Record<string, unknown>>(tool, args);
    if (!answer.file) save(JSON.stringify(answer[key]), name);
    return answer.file ? `Saved as ${answer.file}` : 'Exported, with secrets masked';
  });

const MIN_REST_MS = 800;
const MAX_REST_MS = 5000;
/** A read runs on the app's own thread, so a costly one is made less often. */
const REST_PER_WORK = 10;

async function poll(
  request: object,
  show: (loaded: Loaded<unknown>) => unknown,
  stop: AbortSignal,
): Promise<void> {
  let last: string | undefined;
  while (!stop.aborted) {
    const [began, seen] = [performance.now(), actions.peek()];
    try {
      const text = await (await post('angular/call', request, stop)).text();
      if (text !== last && !stop.aborted) await show({ value: JSON.parse(text) });
      last = text;
    } catch (error) {
      if (!(error instanceof Refusal)) {
        await sleep(RETRY_MS);
        continue;
      }
      last = undefined;
      if (!stop.aborted) await show({ error: messageOf(error).replace(/^page \w+: /, '') });
    }
    const rest = Math.min(MAX_REST_MS, Math.max(MIN_REST_MS, REST_PER_WORK * (performance.now() - began)));
    if (actions.peek() === seen) await restOrAction(rest);
    if (!isVisible.peek()) await changeOf([isVisible]);
  }
}

function restOrAction(ms: number): Promise<void> {
  const isOver = signal(false);
  setTimeout(() => (isOver.value = true), ms);
  return changeOf([isOver, actions]);
}

/** A tool's answer, kept fresh unless it is wanted `once`. With no `args`, nothing is asked. */
export function useTool<T>(tool: string, args: object | undefined, how?: 'once'): Loaded<T> {
  const request = args && requestOf(tool, args);
  const key = JSON.stringify(request);
  const [state, setState] = useState<Loaded<unknown> & { key?: string }>({});
  useLayoutEffect(() => {
    if (!request) return;
    const control = new AbortController();
    const show = (loaded: Loaded<unknown>): void => {
      setState({ ...loaded, key });
      if (how === 'once') control.abort();
    };
    void poll(request, show, control.signal);
    return () => control.abort();
  }, [key]);
  return state.key === key ? (state as Loaded<T>) : {};
}

/** A tab is no page while it reloads, which should not cost the person their place. */
const RELOAD_MS = 1500;

export function watchPages(): () => void {
  const control = new AbortController();
  const show = async ({ value }: Loaded<unknown>): Promise<void> => {
    const found = (value as { pages: Page[] } | undefined)?.pages ?? [];
    const shown = pageId.peek();
    if (shown && !found.some(({ id }) => id === shown)) {
      await sleep(RELOAD_MS);
      const later = await call<{ pages: Page[] }>('list_pages').catch(() => undefined);
      pages.value = later?.pages ?? found;
    } else pages.value = found;
  };
  void poll({ tool: 'list_pages' }, show, control.signal);
  return () => control.abort();
}
