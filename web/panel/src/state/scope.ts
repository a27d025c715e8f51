// Which recordings are on show: a run, a session or all of them, and the filters over those.

import { computed, effect, signal } from '@preact/signals';
import { quoted } from '../format.ts';
import type { Row, Run, Session } from '../types.ts';
import { colourOf } from '../ui/colours.ts';
import { access, ask } from './api.ts';
import { keepLoaded } from './load.ts';
import { go, href, NO_SELECTION, type Route, route } from './route.ts';

export const RUNS_PER_PAGE = 30;
export const runLimit = signal(RUNS_PER_PAGE);
export const runs = signal<Run[]>();
/** Rises when the panel itself has changed the store, so that everything is read again at once. */
export const edits = signal(0);

/** Two clients at work take turns at being the most recent, so only a run that is new takes this over. */
const newestRun = signal<number>();

effect(() => {
  if (access.value !== 'granted') return;
  const [control, body] = [new AbortController(), { limit: runLimit.value, edits: edits.value }];
  const load = (signal: AbortSignal): Promise<Run[]> => ask('runs', body, signal);
  void keepLoaded({ load }, ({ value }) => value && showRuns(value), control.signal);
  return () => control.abort();
});

function showRuns(latest: Run[]): void {
  // The newest run's servers get the colours that are easiest to tell apart.
  for (const server of latest.flatMap(({ servers }) => servers)) colourOf(server);
  const highest = Math.max(0, ...(runs.peek() ?? []).map(({ id }) => id));
  const kept = latest.find(({ id }) => id === newestRun.peek());
  const [first] = latest;
  newestRun.value = (kept && first && first.id <= highest ? kept : first)?.id;
  runs.value = latest.toSorted((a, b) => b.startedAt.localeCompare(a.startedAt));
}

/** `session:ID`, `run:ID`, empty for everything, or undefined while that is not known. */
export const scope = computed<string | undefined>(() => {
  const { session, run, filter, call } = route.value;
  if (session) return `session:${quoted(session)}`;
  if (run) return run === 'all' ? '' : `run:${quoted(run)}`;
  if (filter) return '';
  // A link to a call alone opens its run, once the call is read.
  if (call || !runs.value) return undefined;
  return newestRun.value === undefined ? '' : `run:${newestRun.value}`;
});

const idIn = (prefix: string): number | undefined =>
  scope.value?.startsWith(prefix) ? Number(scope.value.slice(prefix.length)) : undefined;
export const runId = computed(() => idIn('run:'));
export const sessionId = computed(() => idIn('session:'));

/** The sessions of the run or session on show, once they are known. */
export const scopeSessions = signal<Session[]>();

/** Filters that must all match, as JSON, so that equal lists are one value. */
const filtersKey = computed<string | undefined>(() => {
  if (scope.value === undefined) return undefined;
  const { filter, kind, status, since, until } = route.value;
  const terms = Object.entries({ kind, status, since, until }).map(
    ([key, value]) => value && `${key}:${quoted(value)}`,
  );
  return JSON.stringify([scope.value, filter, ...terms].filter(Boolean));
});

export const filters = computed<string[] | undefined>(() => filtersKey.value && JSON.parse(filtersKey.value));

export const isFiltered = computed(() => (filters.value?.length ?? 0) > (scope.value ? 1 : 0));

/** Writes the scope down, so that a newer run no longer takes its place. */
function held(): Route {
  const { run, session } = route.value;
  return run || session ? {} : { run: String(runId.value ?? 'all') };
}

export const hrefWithin = (changes: Route): string => href({ ...held(), ...changes });
export const goWithin = (changes: Route, how?: 'push' | 'replace'): void =>
  go({ ...held(), ...changes }, how);

/** A time range and a selection belong to the scope that is being left. */
export const scoped = (to: Pick<Route, 'run' | 'session'>): Route => ({
  run: undefined,
  session: undefined,
  since: undefined,
  until: undefined,
  a: undefined,
  b: undefined,
  ...NO_SELECTION,
  ...to,
});

export const homeOf = ({ run, session }: Row): Route =>
  run === null ? { session: String(session) } : { run: String(run) };
