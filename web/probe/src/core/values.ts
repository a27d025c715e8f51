// Turns the app's values into bounded data, without running a getter or reading a signal.

import { hasDom } from './dom.ts';
import { classOf, has, isObject, nameOf, own, type Private, quietly } from './safe.ts';
import { blank, MASK, spellsSecret } from './secrets.ts';

const MAX_TEXT = 1000;
/** Of one description, however wide and deep it may go. */
const MAX_VALUES = 20_000;

export interface Bounds {
  /** Levels of objects to open. */
  depth?: number;
  /** Members of each. */
  limit?: number;
  text?: number;
  /** In all. */
  values?: number;
  /** The root is opened even if it is a service or a component. */
  isAskedFor?: boolean;
}

/** The reactive node behind a signal. */
export function nodeOf(value: unknown): Private {
  if (typeof value !== 'function') return undefined;
  const key = Object.getOwnPropertySymbols(value).find((symbol) => symbol.description === 'SIGNAL');
  return key && own(value, key);
}

/** A signal's last value, or any other value as it is. */
export function unwrap(value: unknown): Private {
  const node = nodeOf(value);
  return node ? node.value : value;
}

/** A signal input may be given a signal. */
const held = (value: unknown): Private => unwrap(unwrap(value));

export const isResource = (value: unknown): boolean => has(value, 'hasValue', 'isLoading', 'status');

/**
 * A resource's members are computeds over its `state` from 19.2 on, and the app may never have read them. This gives a
 * copy with what they would be now, and any other value as it is.
 */
export function asStored(value: Private): Private {
  const state = isResource(value) && unwrap(own(value, 'state'));
  if (!has(state, 'extRequest', 'status')) return value;
  const stream = unwrap(state.stream);
  const error = own(stream, 'error');
  const copy = { __proto__: Object.getPrototypeOf(value), ...value, error };
  if (has(stream, 'value')) copy.value = stream.value;
  if (error && state.status === 'resolved') copy.status = 'error';
  return copy;
}

/** Blanks first: half a secret would not be recognised. */
export function cut(text: string, limit = MAX_TEXT): string {
  const safe = blank(text);
  if (safe.length <= limit) return safe;
  // Nor would half a token be, by Oriel, so the cut falls between words.
  const start = safe.slice(0, limit);
  let end = start.length;
  while (end > 0 && /[\w.+/=-]/.test(start.charAt(end - 1))) end--;
  return `${start.slice(0, end || limit)}… (${safe.length} characters)`;
}

/** Objects that lead into the framework or the browser, and not to state. */
function opaque(value: Private): string | undefined {
  if (value === globalThis) return '[Window]';
  if (Object.getPrototypeOf(value) === Object.prototype) return undefined;
  if (hasDom && value instanceof Node)
    return `[${value instanceof Element ? `<${value.localName}>` : value.nodeName}]`;
  if (value instanceof Date) return Number.isNaN(+value) ? '[Invalid Date]' : value.toISOString();
  if (value instanceof RegExp || quietly(() => value instanceof URL)) return String(value);
  if (value instanceof Error) return `[${errorText(value)}]`;
  if (ArrayBuffer.isView(value)) return `[${nameOf(classOf(value))}, ${value.byteLength} bytes]`;
  if (Array.isArray(value)) return has(own(value, 1), 'bindingStartIndex') ? '[view]' : undefined;
  if (has(value, 'records', 'scopes') || has(value, '_lView')) return `[${nameOf(classOf(value))}]`;
  if (has(value, 'unsubscribe', '_finalizers'))
    return `[${own(value, 'closed') ? 'closed' : 'open'} Subscription]`;
  if (has(value, 'subscribe', 'pipe') && !has(value, '_value')) return `[${nameOf(classOf(value))}]`;
  return undefined;
}

export function errorText(error: Error): string {
  const message = quietly(() => error instanceof DOMException) ? error.message : own(error, 'message');
  const name = own(error, 'name') ?? own(Object.getPrototypeOf(error), 'name') ?? 'Error';
  return cut(`${name}: ${message ?? ''}`, 4000);
}

const GETTER = Symbol('getter, not run');
const isList = (value: unknown): boolean => Array.isArray(value) || value instanceof Set;

function keysOf(value: Private): string[] {
  if (value instanceof Map) return [...Map.prototype.keys.call(value)].map(keyText);
  // A subject's, an activated route's or a form control's other fields are the framework's.
  if (has(value, 'subscribe', '_value')) return ['_value'];
  if (has(value, 'urlSubject', 'paramsSubject')) return ['params', 'queryParams', 'fragment', 'data'];
  if (has(value, 'updateValueAndValidity', 'markAsTouched')) return ['value', 'errors'];
  // A validator's error may be a password's.
  if (has(value, 'requiredLength', 'actualLength')) return ['requiredLength'];
  return Object.keys(value).filter((key) => !key.startsWith('__ng'));
}

const keyText = (key: unknown, index: number): string => (isObject(key) ? `#${index}` : String(key));

/** Looks members up by name. A missing one is `undefined`. */
function readerOf(value: Private): (key: string) => { value: unknown } | undefined {
  if (value instanceof Map) {
    const entries = [...Map.prototype.entries.call(value)];
    const members = new Map(entries.map(([key, value], index) => [keyText(key, index), { value }]));
    return (key) => members.get(key);
  }
  const holder = value instanceof Set ? [...Set.prototype.values.call(value)] : value;
  return (key) => {
    const found = Object.getOwnPropertyDescriptor(holder, key);
    return found && { value: 'value' in found ? found.value : GETTER };
  };
}

/** The getters that its classes declare. */
export function gettersOf(object: object): string[] {
  const names: string[] = [];
  for (
    let at = Object.getPrototypeOf(object);
    at && at !== Object.prototype;
    at = Object.getPrototypeOf(at)
  ) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(at)))
      if (get) names.push(name);
  }
  return names;
}

/** Signals are unwrapped. What is left out is `$collapsed` or counted in `$more`, and a path reaches it. */
export function describe(root: unknown, bounds: Bounds = {}): unknown {
  const { depth = 2, limit = 30, text = MAX_TEXT } = bounds;
  const ancestors: unknown[] = [];
  let budget = bounds.values ?? MAX_VALUES;
  const visit = (wrapped: unknown, level: number): unknown => {
    const value = held(wrapped);
    budget--;
    if (typeof value === 'string') return cut(value, text);
    if (typeof value === 'number' && Math.abs(value) > 99 && blank(String(value)) === MASK) return MASK;
    if (typeof value === 'number') return Number.isFinite(value) ? value : `[${value}]`;
    if (typeof value === 'symbol') return `[${value.description}]`;
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value === 'function') return `[function ${nameOf(value)}]`;
    if (value === undefined) return '[undefined]';
    if (!isObject(value)) return value;
    const summary = opaque(value);
    if (summary) return summary;
    if (ancestors.includes(value)) return '[circular]';
    const keys = isList(value) ? undefined : keysOf(value);
    const size: number = keys?.length ?? (value instanceof Set ? value.size : value.length);
    // A subject only wraps its value. A service or a component is another's state, and leads to all of the app.
    const isWrapper = has(value, 'subscribe', '_value');
    const isOthers = own(classOf(value), '\u0275fac') && !(bounds.isAskedFor && !ancestors.length);
    if (size && (budget <= 0 || (!isWrapper && (level >= depth || isOthers)))) {
      return { $collapsed: `${nameOf(classOf(value) ?? Object)}(${size})` };
    }
    const read = readerOf(asStored(value));
    const shown = keys?.slice(0, limit) ?? Array.from({ length: Math.min(size, limit) }, (_, at) => `${at}`);
    ancestors.push(value);
    const inner = isWrapper ? level : level + 1;
    const members = shown.map((key) => visit(read(key)?.value, inner));
    ancestors.pop();
    if (!keys && spellsSecret(members)) return MASK;
    const more = size > limit ? { $more: size - limit } : undefined;
    if (!keys) return more ? [...members, more] : members;
    return Object.assign(Object.fromEntries(shown.map((key, at) => [blank(key), members[at]])), more);
  };
  return visit(root, 0);
}

/** `items.0.name` and `items[0].name` are the same. A key in quotes, as in `users["a@b.c"]`, is one step. */
export const stepsOf = (path = ''): string[] =>
  [...path.matchAll(/\["([^"]*)"]|\['([^']*)']|[^.[\]]+/g)].map((it) => it[1] ?? it[2] ?? it[0]);

/** A member as it is stored: a signal stays wrapped. */
export function memberOf(wrapped: unknown, step: string): Private {
  const holder = held(wrapped);
  if (!isObject(holder)) throw new Error(`$noObject\t${step}`);
  const found = readerOf(holder)(step);
  if (found && found.value !== GETTER) return found.value;
  if (found || gettersOf(holder).includes(step)) throw new Error(`$isGetter\t${step}`);
  const known = isList(holder) ? 'numbered items' : keysOf(holder).slice(0, 40).join(', ');
  throw new Error(`$noMember\t${step}\t${known}`);
}

/** A member as an answer shows it. */
export const shownMember = (holder: unknown, step: string): Private => memberOf(asStored(held(holder)), step);

/** What is at a path. A text there is shown whole, within reason. */
export function describeAt(root: unknown, { path, depth = 1, limit }: Bounds & { path?: string }): unknown {
  // No path leads into the characters of a secret.
  const value = stepsOf(path).reduce(
    (at, step) => (describe(at, { depth: 1 }) === MASK ? MASK : shownMember(at, step)),
    root,
  );
  const text = typeof held(value) === 'string' ? 1_000_000 : MAX_TEXT;
  return describe(value, { depth, limit, text, isAskedFor: true });
}
