// NgRx Store. It reads the state that the app's selectors read, so StoreDevtools may be there or not.

import { inZone, onService } from '../../core/boot.ts';
import { isObject, type Private, quietly, replace } from '../../core/safe.ts';
import { errorText } from '../../core/values.ts';
import { callSite, lastSeq, record, type Store, type Write } from './history.ts';

const RESTORE = '@oriel/restore';
/** Not in the action, which effects and meta-reducers see. */
const restored = new WeakMap<object, unknown>();

export const classics: (Store & { dispatch: (action: object) => void })[] = [];

function watch(service: Private): void {
  const { actionsObserver: actions, reducerManager: reducers, source } = service;
  // StoreDevtools reduces old actions again, so only one that is due counts.
  const due = new WeakMap<object, Pick<Write, 'cause' | '$at'>[]>();
  let reduced: { action: Private; ms: number } | undefined;
  let state: unknown;
  let depth = 0;

  const dispatch = (action: object) => inZone(() => service.dispatch(action));
  const store = {
    id: classics.length ? `store${classics.length + 1}` : 'store',
    kind: 'store' as const,
    name: 'Store',
    read: () => state,
    dispatch,
    restore(past: object) {
      const action = { type: RESTORE };
      // A feature that was registered later keeps its state: its selectors need one.
      restored.set(action, { ...(state as object), ...past });
      dispatch(action);
    },
  };
  const note = (action: Private, facts: Partial<Write>) =>
    record({
      store,
      kind: restored.has(action) ? 'restore' : 'action',
      type: String(action.type),
      payload: action,
      before: state,
      after: state,
      ...due.get(action)?.shift(),
      ...facts,
    });

  const value = new Proxy(actions.next, {
    apply(real, self, args) {
      const [action] = args;
      if (isObject(action)) {
        due.set(action, [
          ...(due.get(action) ?? []),
          { cause: depth ? lastSeq() : undefined, $at: callSite() },
        ]);
      }
      depth++;
      try {
        return Reflect.apply(real, self, args);
      } finally {
        depth--;
      }
    },
  });
  replace(actions, 'next', value);

  const { next } = reducers;
  reducers.next = (reducer: Private) =>
    next.call(reducers, (before: unknown, action: Private) => {
      const isDue = due.get(action)?.length;
      const began = performance.now();
      try {
        const after = restored.get(action) ?? reducer(before, action);
        if (isDue) reduced = { action, ms: performance.now() - began };
        return after;
      } catch (error) {
        if (isDue) quietly(() => note(action, { error: errorText(error as Error) }));
        throw error;
      }
    });
  reducers.next(reducers.getValue());

  classics.push(store);
  const onState = (after: unknown) => {
    if (reduced) note(reduced.action, { after, ms: reduced.ms });
    else if (state === undefined) note({ type: '@ngrx/store/init' }, { before: {}, after });
    else if (after !== state) note({ type: '@ngrx/store-devtools/recompute' }, { after });
  };
  source.subscribe((after: unknown) => {
    quietly(() => onState(after));
    [state, reduced] = [after, undefined];
  });
}

onService(['actionsObserver', 'reducerManager', 'dispatch'], watch);
