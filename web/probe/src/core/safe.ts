// Reading the app's objects without running its code, and running beside it without being noticed.

/** Angular's private structures, which have no published types and differ between versions. */
// biome-ignore lint/suspicious/noExplicitAny: their shapes are checked where they are used
export type Private = any;

export const isObject = (value: unknown): value is Private =>
  typeof value === 'object' ? value !== null : typeof value === 'function';

/** An own data property. A getter gives `undefined`, and is not run. */
export const own = (object: unknown, key: PropertyKey): Private =>
  isObject(object) ? Object.getOwnPropertyDescriptor(object, key)?.value : undefined;

/** Shapes survive minification, and class names do not. */
export const has = (object: unknown, first: string, ...others: string[]): boolean =>
  isObject(object) && first in object && others.every((key) => key in object);

/** The own data properties, without Angular's marks. */
export const fieldsOf = (object: object): [string, Private][] =>
  Object.keys(object)
    .filter((key) => !key.startsWith('__ng'))
    .map((key) => [key, own(object, key)]);

/** A class's or an injection token's name as the source has it. Bundlers add `_` and digits. */
export function nameOf(token: unknown): string {
  if (typeof token === 'string') return token;
  const name = own(token, '_desc') ?? own(token, 'name');
  return (typeof name === 'string' && name.replace(/^_(?=[_A-Z\u0275])/, '')) || '(unnamed)';
}

export const classOf = (object: object): Private => own(Object.getPrototypeOf(object), 'constructor');

/** `toWellFormed`, which the engines of native apps lack. */
export const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, '\ufffd');

/** For code on the app's stack, which a fault of the probe must not reach. */
export function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Has `before` see each call of a method, ahead of the method itself. */
export function spy(object: Private, method: string, before: (args: Private[], self: Private) => void): void {
  const apply = (real: Private, self: unknown, args: unknown[]) => {
    try {
      before(args, self);
    } catch {}
    return Reflect.apply(real, self, args);
  };
  replace(object, method, new Proxy(object[method], { apply }));
}

/** Sets a method, and adds nothing to the object's keys. */
export function replace(object: object, method: string, value: unknown): void {
  const enumerable = Object.getOwnPropertyDescriptor(object, method)?.enumerable ?? false;
  Object.defineProperty(object, method, { value, enumerable, writable: true, configurable: true });
}

// Taken before zone.js replaces them: its timers cause change detection.
export const NativePromise = Promise;
export const later = setTimeout.bind(globalThis);
export const soon = globalThis.queueMicrotask?.bind(globalThis);
export const nativeFetch = globalThis.fetch?.bind(globalThis);
export const sleep = (ms: number): Promise<void> => new NativePromise((resume) => later(resume, ms));

export const now = performance.now.bind(performance);
/** As `Date.now()`, but finer and steady. */
export const wallClock = (): number => performance.timeOrigin + now();

/** Whether `holds` came true in time. */
export async function within(ms: number, holds: () => unknown): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!holds()) {
    if (performance.now() >= deadline) return false;
    await sleep(5);
  }
  return true;
}

/** Gives objects ids such as `c12` without touching them or keeping them alive. */
export function numbering(prefix: string): (object: object) => string {
  const ids = new WeakMap<object, string>();
  let count = 0;
  return (object) => {
    const id = ids.get(object) ?? `${prefix}${++count}`;
    ids.set(object, id);
    return id;
  };
}

/** Has `before` and `after` run around each call of a method. */
export function around(object: Private, method: string, before: () => void, after: () => void): void {
  const real = object[method];
  replace(object, method, function (this: unknown, ...args: unknown[]) {
    quietly(before);
    try {
      return real.apply(this, args);
    } finally {
      quietly(after);
    }
  });
}
