// TanStack Query: the caches of each QueryClient that the app provides.

import { inZone } from '../core/boot.ts';
import { question, sections } from '../core/questions.ts';
import { numbering, type Private, within } from '../core/safe.ts';
import { type Bounds, describe, describeAt } from '../core/values.ts';
import { clients } from './queries/clients.ts';

const RUN_LIMIT_MS = 5000;
const KEY: Bounds = { depth: 10, limit: 100 };
const [clientId, queryId, mutationId] = [numbering('client'), numbering('q'), numbering('m')];

function cached(): { id: string; client: Private; item: Private }[] {
  const present = clients.flatMap((it) => it.deref() ?? []);
  if (!present.length) throw new Error('$noQueryClient');
  return present.flatMap((client) => [
    ...client
      .getQueryCache()
      .getAll()
      .map((item: object) => ({ id: queryId(item), client, item })),
    ...client
      .getMutationCache()
      .getAll()
      .map((item: object) => ({ id: mutationId(item), client, item })),
  ]);
}

function row({ id, client, item }: ReturnType<typeof cached>[number]) {
  const { status, fetchStatus, isPaused, dataUpdatedAt, submittedAt, isInvalidated, error } = item.state;
  const since = dataUpdatedAt || submittedAt;
  return {
    id,
    client: clientId(client),
    key: describe(item.queryKey ?? item.options.mutationKey ?? null, KEY),
    status,
    fetchStatus: fetchStatus ?? (isPaused ? 'paused' : undefined),
    stale: item.isStale?.(),
    invalidated: isInvalidated || undefined,
    ageMs: since ? Date.now() - since : undefined,
    observers: item.getObserversCount?.(),
    error: error ? describe(error) : undefined,
  };
}

question('queries', () => cached().map(row));

question('query', ({ id, ...bounds }) => {
  const found = cached().find((it) => it.id === id);
  if (!found) throw new Error(`$queryGone\t${id}`);
  const { state, options, observers, gcTime } = found.item;
  if (bounds.path) return { id, path: bounds.path, value: describeAt(state.data, bounds) };
  const { staleTime = 0, enabled = true } = observers?.[0]?.options ?? options;
  return {
    ...row(found),
    ...(found.item.queryKey
      ? { staleTime: describe(staleTime), enabled: describe(enabled), updates: state.dataUpdateCount }
      : { variables: describe(state.variables, bounds) }),
    gcTime: describe(gcTime),
    failures: state.fetchFailureCount ?? state.failureCount,
    data: describe(state.data, bounds),
  };
});

question('runQueries', async ({ action, ids }: { action: string; ids: string[] }) => {
  const meant = cached().filter(({ id }) => ids.includes(id));
  const predicate = (query: unknown) => meant.some(({ item }) => item === query);
  for (const client of new Set(meant.map((it) => it.client))) {
    inZone(() => client[`${action}Queries`]({ predicate }));
  }
  const fetching = meant.filter(({ item }) => item.state.fetchStatus !== 'idle');
  await within(RUN_LIMIT_MS, () => fetching.every(({ item }) => item.state.fetchStatus !== 'fetching'));
  return meant.map((it) => ({ ...row(it), fetched: fetching.includes(it) }));
});

sections.set('queries', (limit) => {
  const all = cached();
  return { total: all.length, queries: all.slice(0, limit).map(row) };
});
