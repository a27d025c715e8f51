// NgRx's signalStore and signalState, seen through the `set` of the signals that hold their state.

import { inZone, isDevelopment, onService } from '../../core/boot.ts';
import {
  classOf,
  fieldsOf,
  isObject,
  later,
  nameOf,
  numbering,
  own,
  type Private,
  quietly,
  replace,
} from '../../core/safe.ts';
import { noteArguments } from '../../core/secrets.ts';
import { describe, nodeOf, unwrap } from '../../core/values.ts';
import { isFactory, TVIEW } from '../../core/views.ts';
import { registry } from '../performance/hooks.ts';
import { isRecord } from './changes.ts';
import { callSite, record, type Store, type Write } from './history.ts';

/** A call that is under way, to which writes are put down. One without a store is an event. */
interface Frame extends Pick<Write, 'kind' | 'type' | 'payload'> {
  store?: Store;
  entries?: Write[];
}

const storeId = numbering('s');
const stores = new WeakMap<object, Store>();
const frames: Frame[] = [];
/** The root `Dispatcher` of `@ngrx/signals/events`. */
export const events: { dispatcher?: Private } = {};

/**
 * What both kinds keep under a symbol: a signal for each key or, up to NgRx 19, one for the whole state. From 20,
 * only a development build names the symbol.
 */
export function signalsOf(value: unknown): Private {
  if (!isObject(value)) return undefined;
  const symbols = Object.getOwnPropertySymbols(value);
  if (!symbols.length) return undefined;
  for (const symbol of symbols) {
    const signals = own(value, symbol);
    if (/^STATE_(SOURCE|SIGNAL)$/.test(symbol.description ?? '')) return signals;
    if (symbol.description || !isRecord(signals)) continue;
    const fields = fieldsOf(signals);
    if (fields.length && fields.every(([key, it]) => nodeOf(it) && own(value, key))) return signals;
  }
}

function during<T>(frame: Frame, work: () => T): T {
  const began = performance.now();
  frames.push(frame);
  try {
    return work();
  } finally {
    frames.pop();
    for (const entry of frame.entries ?? []) entry.ms = performance.now() - began;
  }
}

function intercept(
  object: object,
  key: string,
  real: Private,
  around: (call: () => unknown, args: Private[]) => unknown,
) {
  const value = new Proxy(real, {
    apply: (_, self, args) => around(() => Reflect.apply(real, self, args), args),
  });
  replace(object, key, value);
}

function watchWrites(store: Store, signals: Private): void {
  let last: Write | undefined;
  /** The keys that a `patchState` outside any method has written so far. */
  let patched = new Set<string>();
  const entryFor = (key: string, before: unknown): Write => {
    const frame = frames.find((it) => it.store === store) ?? frames.findLast((it) => !it.store);
    if (last && frame?.entries?.includes(last)) return last;
    const facts = { store, before, after: before, $at: callSite() };
    if (frame && !frame.entries?.some((it) => it.store === store)) {
      const { kind, type, payload } = frame;
      const cause = frames.flatMap((it) => it.entries ?? []).at(-1)?.seq;
      // Arguments may be components or DOM events, which the log must not keep alive.
      const kept = kind === 'method' ? describe(payload, { depth: 12, limit: 1000 }) : payload;
      const entry = record({ ...facts, kind, type, payload: kept, cause });
      frame.entries = [...(frame.entries ?? []), entry];
      return entry;
    }
    // The writes of one `patchState` come from one place, each to another key.
    const isSame = last?.kind === 'patchState' && last.$at === facts.$at && patched.size && !patched.has(key);
    if (!isSame) patched = new Set();
    if (patched.add(key).size === 1) later(patched.clear.bind(patched));
    return (isSame && last) || record({ ...facts, kind: 'patchState', type: 'patchState' });
  };
  for (const [key, signal] of nodeOf(signals) ? [['', signals]] : fieldsOf(signals)) {
    for (const method of ['set', 'update']) {
      intercept(signal, method, signal[method], (write) => {
        const entry = quietly(() => entryFor(key, store.read()));
        last = entry;
        write();
        if (entry) entry.after = quietly(store.read);
      });
    }
  }
}

function watchMethods(store: Store, instance: object): void {
  const calls: Record<string, number> = {};
  store.calls = calls;
  // A class that extends a store has its methods on its prototype.
  const prototype = Object.getPrototypeOf(instance);
  for (const type of new Set([...Object.keys(instance), ...Object.getOwnPropertyNames(prototype)])) {
    const method = own(instance, type) ?? own(prototype, type);
    if (typeof method !== 'function' || type === 'constructor' || nodeOf(method)) continue;
    calls[type] = 0;
    intercept(instance, type, method, (call, payload) => {
      calls[type] = (calls[type] ?? 0) + 1;
      quietly(() => noteArguments(method, payload));
      return during({ kind: 'method', type, payload, store }, call);
    });
  }
}

/** It holds the signals weakly: they lead to the views that read them, and the log outlives those. */
function storeOver(signals: WeakRef<Private>, facts: Pick<Store, 'id' | 'kind' | 'name'>): Store {
  const store: Store = {
    ...facts,
    read() {
      const source = signals.deref() ?? {};
      if (nodeOf(source)) return unwrap(source);
      return Object.fromEntries(fieldsOf(source).map(([key, it]) => [key, unwrap(it)]));
    },
    restore(past) {
      const source = signals.deref() ?? {};
      const write = () => {
        if (nodeOf(source)) return source.set(past);
        for (const [key, signal] of fieldsOf(source)) {
          // A symbol stands for a linked signal that had not been computed.
          if (past[key] !== unwrap(signal) && typeof past[key] !== 'symbol') signal.set(past[key]);
        }
      };
      inZone(() => during({ kind: 'restore', type: '@oriel/restore', store }, write));
    },
  };
  return store;
}

/** The store that a value is, watched from now on. `place` names it, unless its class does. */
export function adopt(value: Private, place: () => string): Store | undefined {
  const signals = signalsOf(value);
  if (!signals) return undefined;
  let store = stores.get(signals);
  if (store) return store;
  const kind = typeof value === 'function' ? 'signalState' : 'signalStore';
  const name = kind === 'signalStore' && isDevelopment() ? nameOf(classOf(value)) : 'SignalStore';
  store = storeOver(new WeakRef(signals), {
    id: storeId(signals),
    kind,
    name: /^SignalStore\d*$/.test(name) ? place() : name,
  });
  stores.set(signals, store);
  watchWrites(store, signals);
  if (kind === 'signalStore') watchMethods(store, value);
  return store;
}

const withoutStores = new WeakSet<object>();

/** Watches a new component or service, if it is a store, and those in its fields. */
function adoptAllOf(holder: object): void {
  const type = classOf(holder);
  if (!type || withoutStores.has(type)) return;
  let hasAny = Boolean(signalsOf(holder) && adopt(holder, () => 'SignalStore'));
  for (const key of Object.keys(holder)) {
    const value = own(holder, key);
    if (signalsOf(value)) hasAny = Boolean(adopt(value, () => `${nameOf(type)}.${key}`));
  }
  // Its other instances will have none either.
  if (!hasAny && type !== Object && type !== Function) withoutStores.add(type);
}

/** How far the view that is being created has been read. Its directives are made in the order of their slots. */
let cursor = { id: -1, slot: 0 };

registry.onAdded.add((view, id) => {
  const { data, expandoStartIndex } = view[TVIEW];
  if (cursor.id !== id) cursor = { id, slot: expandoStartIndex };
  for (let slot = cursor.slot; slot < view.length; slot++) {
    if (!isObject(data[slot]) || !isObject(view[slot])) continue;
    const isDirective = 'selectors' in data[slot];
    if (isFactory(view[slot])) {
      if (isDirective) return;
    } else {
      if (!isDirective || !withoutStores.has(data[slot].type)) adoptAllOf(view[slot]);
      if (isDirective) cursor.slot = slot + 1;
    }
  }
});

onService(['reducerEvents', 'events', 'dispatch'], (dispatcher) => {
  if (events.dispatcher) return;
  events.dispatcher = dispatcher;
  // On the prototype, since a component may provide a dispatcher of its own.
  intercept(Object.getPrototypeOf(dispatcher), 'dispatch', dispatcher.dispatch, (dispatch, [payload]) =>
    during({ kind: 'event', type: String(own(payload, 'type')), payload }, dispatch),
  );
});

onService([], (service) => Array.isArray(service) || adoptAllOf(service));
