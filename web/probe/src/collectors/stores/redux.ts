// Stores that report to the Redux DevTools extension. The extension itself, where it is installed, gets every call.

import { isObject, type Private, quietly, spy } from '../../core/safe.ts';
import { callSite, record, type Store } from './history.ts';

const MAX_STORES = 100;

export const reduxStores: Store[] = [];
let count = 0;

/** Returns what takes the store's reports: a state, with the action that led to it unless it is a first one. */
function listen(options: Private): (after: unknown, action?: Private) => void {
  let state: unknown;
  const name = String(options?.name ?? 'Redux');
  const store: Store = { id: `x${++count}`, kind: 'redux', name, read: () => state };
  if (reduxStores.push(store) > MAX_STORES) reduxStores.shift();
  return (after, action = '@@INIT') => {
    const [type, payload] = isObject(action) ? [action.type, action] : [action];
    record({
      store,
      kind: 'action',
      type: String(type),
      payload,
      before: state ?? {},
      after,
      $at: callSite(),
    });
    state = after;
  };
}

function watchConnection(connection: Private, options: Private): void {
  // NgRx's StoreDevtools, whose store is recorded already.
  if (isObject(options) && 'autoPause' in options && 'traceLimit' in options) return;
  const report = listen(options);
  spy(connection, 'init', ([state]) => report(state));
  // Without an action, the second argument is a whole history.
  spy(connection, 'send', ([action, state]) => action && report(state, action));
}

const enhancerFor =
  (options: Private) =>
  (create: Private) =>
  (...args: unknown[]) => {
    const store = create(...args);
    const report = quietly(() => listen(options));
    quietly(() => report?.(store.getState()));
    const dispatch = (action: unknown) => {
      const result = store.dispatch(action);
      if (typeof action === 'object') quietly(() => report?.(store.getState(), action));
      return result;
    };
    return { ...store, dispatch };
  };

const nothing = () => {};
const compose =
  (...all: Private[]) =>
  (last: unknown) =>
    all.reduceRight((inner, outer) => outer(inner), last);
const idle = (...names: string[]) => Object.fromEntries(names.map((name) => [name, nothing]));

/** A global that is the extension's own, or else the stand-in, seen through `handler`. Either may come first. */
function share(name: string, standIn: object, handler: ProxyHandler<Private>): void {
  let shown: unknown;
  const set = (real: unknown) => {
    shown = isObject(real) ? new Proxy(real, handler) : real;
  };
  set((globalThis as Private)[name] ?? standIn);
  Object.defineProperty(globalThis, name, { get: () => shown, set, configurable: true });
}

const extension = Object.assign(
  () => compose(),
  idle('open', 'notifyErrors', 'send', 'listen', 'disconnect'),
  { connect: () => ({ ...idle('init', 'send', 'unsubscribe', 'error'), subscribe: () => nothing }) },
);

quietly(() => {
  share('__REDUX_DEVTOOLS_EXTENSION__', extension, {
    apply: (real, self, args) => compose(enhancerFor(args[0]), Reflect.apply(real, self, args)),
    get: (real, key) =>
      key !== 'connect' || !real.connect
        ? real[key]
        : (...args: unknown[]) => {
            const connection = real.connect(...args);
            quietly(() => watchConnection(connection, args[0]));
            return connection;
          },
  });
  // It takes enhancers, or options and then enhancers.
  const takesOptions = (args: unknown[]) => typeof args[0] === 'object';
  share(
    '__REDUX_DEVTOOLS_EXTENSION_COMPOSE__',
    (...args: unknown[]) => (takesOptions(args) ? compose : compose(...args)),
    {
      apply: (real, _, args) =>
        takesOptions(args)
          ? (...enhancers: unknown[]) => real(...args)(...enhancers, enhancerFor(args[0]))
          : real(...args, enhancerFor({})),
    },
  );
});
