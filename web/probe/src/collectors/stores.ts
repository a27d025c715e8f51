// Answers about the app's stores: their state, their history, and writes to them.

import { inZone } from '../core/boot.ts';
import { providingInjectors } from '../core/holders.ts';
import type { Entry } from '../core/log.ts';
import { track } from '../core/log.ts';
import { question, sections } from '../core/questions.ts';
import { fieldsOf, isObject, nameOf, own, type Private, quietly } from '../core/safe.ts';
import { type Bounds, describe, describeAt, memberOf, nodeOf, stepsOf } from '../core/values.ts';
import { idOf, instances, labelOf, listed } from '../core/views.ts';
import { changesOf, isRecord } from './stores/changes.ts';
import { lastSeq, type Store, type Write, writes } from './stores/history.ts';
import { classics } from './stores/ngrx.ts';
import { reduxStores } from './stores/redux.ts';
import { adopt, events, signalsOf } from './stores/signal-stores.ts';

const BRIEF: Bounds = { depth: 3, limit: 10, text: 300 };
/** For an export, which must be whole. */
const WHOLE: Bounds = { depth: 60, limit: 1e6, text: 1e6, values: 1e6 };

type Held = Partial<Found> & { store: Store };

const ngrxStores = (): Held[] => [
  ...classics.map((store) => ({ store, scope: 'Root' })),
  ...findSignalStores(),
];

const allStores = (): Held[] => [...ngrxStores(), ...reduxStores.map((store) => ({ store }))];

function entryAt(seq: number): Entry<Write> {
  const entry = writes.entries.find((it) => it.seq === seq);
  if (entry) return entry;
  const first = writes.entries[0]?.seq;
  throw new Error(`$noEntry\t${seq}\t${first ? `${first} to ${lastSeq()}` : 'none'}`);
}

function payloadOf({ kind, payload }: Write, bounds: Bounds): unknown {
  if (kind === 'method' || !payload) return describe(payload ?? null, bounds) ?? undefined;
  const fields = fieldsOf(payload).filter(([key]) => key !== 'type');
  return fields.length ? describe(Object.fromEntries(fields), bounds) : undefined;
}

const valueAt = (state: unknown, path: string[]): unknown =>
  path.reduce((at, step) => (at instanceof Map ? quietly(() => memberOf(at, step)) : own(at, step)), state);

/** `path` keeps the changes to what is there. */
function row(entry: Entry<Write>, bounds: Bounds, most: number, path: string[] = [], before = entry.before) {
  const { seq, store, kind, type, time, ms, cause, error, $at } = entry;
  const changes = [];
  let total = 0;
  const [old, now] = [before, entry.after].map((state) => valueAt(state, path));
  for (const change of changesOf(old, now, path)) {
    if (++total > most) continue;
    for (const side of ['before', 'after'] as const) {
      if (side in change) change[side] = describe(change[side], bounds);
    }
    changes.push(change);
  }
  return {
    seq,
    store: store.id,
    kind,
    type,
    payload: payloadOf(entry, bounds),
    time,
    ms: ms && Math.round(ms * 10) / 10,
    cause,
    error,
    $at,
    changes,
    moreChanges: total - changes.length || undefined,
  };
}

const brief = ({ id, kind, name, read }: Store) => {
  const state = read();
  return { id, kind, name, keys: isRecord(state) ? Object.keys(state as object) : [] };
};

/** With the stores that are gone, but for their entries. */
question('stores', () => {
  const present = allStores();
  const gone = new Map(writes.entries.map((it) => [it.store, it.after]));
  for (const { store } of present) gone.delete(store);
  return [
    ...present.map(({ store, scope, heldBy }) => ({
      ...brief(store),
      scope,
      methods: Object.entries(store.calls ?? {}).map(([name, calls]) => ({ name, calls })),
      heldBy: listed([...new Set(heldBy)], 20) || undefined,
    })),
    ...[...gone].map(([store, state]) => ({
      ...brief({ ...store, read: () => state }),
      methods: Object.keys(store.calls ?? {}).map((name) => ({ name })),
      destroyed: true,
    })),
  ];
});

question('storeStates', ({ ids, ...bounds }: Bounds & { ids: string[]; path?: string }) => {
  const all = allStores();
  return ids.map((id) => {
    const { store, instance } = all.find((it) => it.store.id === id) ?? {};
    if (!store) return {};
    const state: Private = store.read();
    if (bounds.path) return { path: bounds.path, value: describeAt(state, bounds) };
    const derived = fieldsOf(instance ?? {}).filter(([key, it]) => nodeOf(it) && !Object.hasOwn(state, key));
    const stale = derived.filter(([, it]) => nodeOf(it).dirty).map(([key]) => key);
    return {
      state: describe(state, bounds),
      computed: derived.length ? describe(Object.fromEntries(derived), bounds) : undefined,
      stale: stale.length ? stale : undefined,
      entities: fieldsOf(isRecord(state) ? state : {}).flatMap(([key, slice]) => {
        // SignalStore keeps a collection in a key of its state, and @ngrx/entity in a slice.
        const byId = /(^e|E)ntityMap$/.test(key) ? slice : own(slice, 'ids') && own(slice, 'entities');
        return isRecord(byId) ? { collection: key, count: Object.keys(byId).length } : [];
      }),
    };
  });
});

question('storeHistory', ({ ids, after = 0, seq, path, limit, changes }) => {
  const steps = stepsOf(path);
  const isChanged = (it: Write) =>
    !changesOf(valueAt(it.before, steps), valueAt(it.after, steps)).next().done;
  const entries = (seq ? [entryAt(seq)] : writes.entries).filter(
    (it) => (!ids || ids.includes(it.store.id)) && it.seq > after && (!path || isChanged(it)),
  );
  const shown = after ? entries.slice(0, limit) : entries.slice(-limit);
  return {
    total: entries.length,
    dropped: writes.dropped,
    entries: shown.map((it) => row(it, BRIEF, changes, steps)),
  };
});

question('storeSession', ({ id, from = 0, to = lastSeq() }) => {
  const entries = writes.entries.filter((it) => it.store.id === id && it.seq >= from && it.seq <= to);
  if (!entries[0]) throw new Error('$emptyRange');
  return {
    state: describe(entries[0].before, WHOLE),
    entries: entries.map((it, at) => row(it, WHOLE, Infinity, [], entries[at - 1]?.after)),
  };
});

/** Both return the `seq` after which their entries begin. */
question('dispatch', ({ type, payload, seq, event }) => {
  const past = seq && entryAt(seq);
  if (past && !(past.kind === 'event' || (past.kind === 'action' && past.store.kind === 'store'))) {
    throw new Error(`$noAction\t${seq}`);
  }
  const after = lastSeq();
  const classic = classics.find((it) => it === past?.store) ?? classics[0];
  if (past ? past.kind === 'event' : (event ?? (!classic && events.dispatcher))) {
    if (!events.dispatcher) throw new Error('$noDispatcher');
    inZone(() => events.dispatcher.dispatch(past?.payload ?? { type, payload }));
  } else {
    if (!classic) throw new Error('$noStore');
    const props = payload === undefined || isRecord(payload) ? payload : { payload };
    classic.dispatch(past?.payload ?? { ...props, type });
    if (lastSeq() === after) throw new Error('$storeLocked');
  }
  return after;
});

question('restore', ({ seq }: { seq?: number }) => {
  const present = ngrxStores().map((it) => it.store);
  const latestOf = (store: Store) => {
    const its = writes.entries.filter((it) => it.store === store);
    // Views and the router's store answer a restore with actions of their own.
    const went = its.findLastIndex(
      (it) =>
        it.kind !== 'restore' && !it.type.startsWith('@ngrx/') && !changesOf(it.before, it.after).next().done,
    );
    const first = its.slice(went + 1).find((it) => it.kind === 'restore');
    return first ? [{ store, after: first.before }] : [];
  };
  const targets = seq ? [entryAt(seq)] : present.flatMap(latestOf);
  if (!targets.length) throw new Error('$notRestored');
  const after = lastSeq();
  for (const target of targets) {
    if (!present.includes(target.store)) throw new Error(`$storeGone\t${seq}`);
    target.store.restore?.(target.after);
  }
  return after;
});

sections.set('stores', (limit) => {
  const all = allStores().map((it) => it.store);
  if (!all.length) throw new Error('$noStores');
  return all.map((store) => ({
    id: store.id,
    kind: store.kind === 'store' ? 'ngrx' : store.kind,
    name: store.name,
    last: writes.entries.findLast((it) => it.store === store)?.type,
    state: describe(store.read(), { depth: 4, limit, text: 300 }),
  }));
});

interface Found {
  store: Store;
  instance: Private;
  scope?: string;
  heldBy: string[];
}

/** Those that a provider or a component holds now. */
function findSignalStores(): Found[] {
  const found = new Map<Store, Found>();
  const note = (instance: unknown, place: () => string): Found | undefined => {
    const store = adopt(instance, place);
    if (store && !found.has(store)) found.set(store, { store, instance, heldBy: [] });
    return store && found.get(store);
  };
  const noteFields = (holder: object, name: () => string, id = () => '') => {
    for (const key of Object.keys(holder)) {
      const value = own(holder, key);
      if (signalsOf(value)) note(value, () => `${name()}.${key}`)?.heldBy.push(name() + id());
    }
  };
  const all = instances();
  for (const it of all)
    noteFields(
      it.instance,
      () => labelOf(it),
      () => ` ${idOf(it.instance)}`,
    );
  for (const { name, providers } of providingInjectors(all)) {
    for (const { value, token, isCreated, isDirective } of providers) {
      if (!isCreated || isDirective || !isObject(value) || Array.isArray(value)) continue;
      const provided = note(value, () => 'SignalStore');
      if (provided) provided.scope ??= name;
      noteFields(value, () => nameOf(token));
    }
  }
  return [...found.values()];
}

track('store', writes, ({ seq, store, type, ms, error }) => ({
  id: seq,
  store: store.kind,
  what: type,
  ms: ms && Math.round(ms),
  failed: Boolean(error),
}));
