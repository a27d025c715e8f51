// Lists what the app holds under names that may be secret. Oriel judges them, and masks their copies.

import { angular } from './boot.ts';
import { hasDom } from './dom.ts';
import { isObject, own, type Private, quietly } from './safe.ts';
import { isAddedName } from './secrets.ts';
import { unwrap } from './values.ts';
import { instances } from './views.ts';

const MAY_BE_SECRET = /pass|pwd|secret|token|jwt|key|authorization|credential/i;
const HOLDER = /(Subject|Source|Signal|Control|Ctrl)?\$?$/;
/** In JSON, a URL or a cookie. */
const PAIR = /\b([\w-]{3,40})(?:" ?: ?"|=)([^\s"&;#]{8,})/g;
const MAX_KEPT = 100;
const MAX_LENGTH = 2000;
const MAX_DEPTH = 5;
/** Each question pays for the search, so it sees this many objects, and this many of one list or class. */
const MAX_OBJECTS = 2000;
const MAX_ALIKE = 3;
const FIRST_ITEMS = Object.keys(Array(MAX_ALIKE).fill(0));
/** A model has few fields. What has more is a dictionary, or a part of a library. */
const MAX_FIELDS = 100;

/** Each value, with its names. It stays, since a copy may outlive it. */
const named = new Map<string, Set<string>>();

function note(name: string, value: unknown): void {
  if (typeof value !== 'string' || value.length < 8 || value.length > MAX_LENGTH) return;
  if (!MAY_BE_SECRET.test(name) && !isAddedName(name)) return;
  const names = named.get(value) ?? new Set();
  named.delete(value);
  named.set(value, names.add(name.replace(HOLDER, '')));
  if (named.size > MAX_KEPT) named.delete(named.keys().next().value ?? '');
}

export function notePairs(text = ''): void {
  for (const [, name = '', value] of text.slice(0, 10 * MAX_LENGTH).matchAll(PAIR)) note(name, value);
}

/** The app's components, and then its services, newest first: the framework's own were made before them. */
function holders(): unknown[] {
  const counts = new Map<unknown, number>();
  const isEarly = ({ def }: Private) =>
    (counts.set(def, (counts.get(def) ?? 0) + 1).get(def) as number) <= MAX_ALIKE;
  const components = quietly(instances)?.filter(isEarly) ?? [];
  const records = angular.apps.flatMap(({ injector }) => [...injector.records.values()]).reverse();
  return [...components.map((it) => it.instance), ...records.map((record) => record?.value)];
}

/** Breadth first. A class's instance is opened only where a holder has it as a field. */
function searchState(): void {
  const depths = new Map<Private, number>(
    holders()
      .filter(isObject)
      .map((it) => [it, 0]),
  );
  for (const [holder, depth] of depths) {
    const keys = Array.isArray(holder) ? FIRST_ITEMS : Object.keys(holder);
    if (depth && keys.length > MAX_FIELDS) continue;
    for (const key of keys) {
      let value = own(holder, key);
      if (typeof value === 'function') value = unwrap(value);
      if (typeof value === 'object' && value && '_value' in value) value = own(value, '_value') ?? value;
      if (typeof value === 'string') note(key, value);
      else if (
        typeof value === 'object' &&
        value &&
        depth < MAX_DEPTH &&
        depths.size < MAX_OBJECTS &&
        !depths.has(value)
      ) {
        const isData = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
        if (isData || (!depth && !ArrayBuffer.isView(value))) depths.set(value, depth + 1);
      }
    }
  }
}

function searchBrowser(): void {
  notePairs(location.href);
  notePairs(document.cookie);
  for (const storage of [localStorage, sessionStorage]) {
    for (const key of Object.keys(storage).slice(0, MAX_FIELDS)) {
      const value = storage.getItem(key) ?? '';
      note(key, value);
      if (value.length <= 10 * MAX_LENGTH) notePairs(value);
    }
  }
}

export function namedValues(): Record<string, string>[] {
  quietly(searchState);
  if (hasDom) quietly(searchBrowser);
  return [...named].flatMap(([value, names]) => [...names].map((name) => ({ [name]: value })));
}
