// The log of what happens to forms. It is made by comparing a form with how it was, so it also has the changes that
// emit no event.

import { hostOf } from '../../core/dom.ts';
import { backdate, type Entry, Log } from '../../core/log.ts';
import { isObject, type Private, quietly } from '../../core/safe.ts';
import { MASK } from '../../core/secrets.ts';
import { describe, memberOf, stepsOf } from '../../core/values.ts';
import { selectorFor, shownBy } from './inputs.ts';
import {
  errorsOf,
  type Field,
  type Form,
  fieldsIn,
  inputsIn,
  isEmpty,
  isSignal,
  read,
  statusOf,
} from './model.ts';

export interface Cause {
  origin: string;
  $at?: string;
}

export interface Change extends Cause {
  form: string;
  type: string;
  path: string;
  marker: number;
  /** Which showing of the form: a route that is entered again makes a new one. */
  since: number;
  [fact: string]: unknown;
}

/** What the hooks saw of one node. */
interface Note {
  value?: unknown;
  cause?: Cause;
  touched?: Entry<object>;
  /** The validators at their last run, and where they were last changed. */
  ran?: unknown[];
  rulesAt?: string;
  /** By `setErrors`. */
  given?: { errors: unknown; $at: string };
  /** The errors that its async validators last gave. */
  awaited?: unknown;
  pendingSince?: number;
}

export interface History {
  id: string;
  since: number;
  url: string;
  last: Map<string, Record<string, Private>>;
  /** Of what has happened since the last comparison. */
  cause?: Cause;
  touched?: Entry<object>;
  /** A Signal Form's model before each write. */
  writes: (Cause & { before: unknown })[];
  /** The last submit, until a value changes. */
  submit?: Entry<Change>;
}

export const changes = new Log<Change>('forms', 'formTimeline');
const notes = new WeakMap<object, Note>();
let marker = 0;
/** Entries after this marker have been in no answer, and may still grow. */
let toldUpTo = 0;

export function noteOf(node: object): Note {
  if (!notes.has(node)) notes.set(node, {});
  return notes.get(node) as Note;
}

/** A time, so that it means the same in every tab and after a reload. */
export function nextMarker(): number {
  marker = Math.max(marker + 1, Date.now() * 1000);
  return marker;
}

export function takeMarker(): number {
  toldUpTo = nextMarker();
  return toldUpTo;
}

export const validatorsOf = (control: Private): Private[] =>
  [control._rawValidators, control._rawAsyncValidators].flat().filter(Boolean);

export const add = (
  { id, since }: History,
  facts: Cause & { type: string; [fact: string]: unknown },
): Entry<Change> => changes.add({ form: id, path: '', ...facts, marker: nextMarker(), since });

export const shownValue = ({ isSecret }: Field, value: unknown, isWhole = false): unknown =>
  isSecret && !isEmpty(value)
    ? MASK
    : describe(value, isWhole ? { depth: 20, limit: 5000, text: 100_000 } : { depth: 4, text: 300 });

/** How a person would give a field its value, for a replay. `written` is a value that code gave it. */
function inputOf(field: Field, written?: unknown) {
  const elements: Private[] = field.bindings.flatMap((it) => inputsIn(it.element));
  const element = elements.find((it) => it.checked || it.matches(':focus')) ?? elements[0];
  // A custom element may keep an input only to carry its value.
  if (!element || element.type === 'hidden' || (hostOf(element) && !element.checkVisibility()))
    return undefined;
  let value = shownBy(element);
  // A custom element draws a value in its own time.
  if (hostOf(element) && written !== undefined && !isObject(written)) {
    if (typeof value === 'string') value = `${written ?? ''}`;
    if (element.type === 'checkbox') value = Boolean(written);
  }
  return { selector: selectorFor(element), type: element.type, shows: shownValue(field, value, true) };
}

const valueAt = (model: unknown, path: string): unknown =>
  quietly(() => stepsOf(path).reduce(memberOf, model));

function addValue(history: History, field: Field, from: unknown, to: unknown): void {
  const { node, path, isSecret } = field;
  const write = history.writes.findLast(({ before }) => !Object.is(valueAt(before, path), to));
  const { origin, $at } = noteOf(node).cause ?? write ?? history.cause ?? { origin: 'code' };
  const now = { to: shownValue(field, to), input: inputOf(field, origin === 'user' ? undefined : to) };
  if (!history.submit?.isOpen) history.submit = undefined;
  // Keystrokes make one entry. Their count would tell a secret's length.
  const last = changes.entries.findLast(
    (it) => /value|click|submit/.test(it.type) && (it.origin === 'user' || it.path === path),
  );
  const isOpen = last?.type === 'value' && last.origin === 'user' && last.marker > toldUpTo;
  if (isOpen && origin === 'user' && last.since === history.since && last.path === path)
    Object.assign(last, now);
  else
    add(history, {
      type: 'value',
      path,
      origin,
      $at,
      secret: isSecret,
      from: shownValue(field, from),
      ...now,
    });
}

function stateOf({ node, isLeaf }: Field): Record<string, Private> {
  const errors = errorsOf(node);
  const status = statusOf(node) + (errors.length ? `: ${errors.map(([key]) => key).join(', ')}` : '');
  if (!isLeaf) return { status };
  return { value: read(node, 'value'), dirty: read(node, 'dirty'), touched: read(node, 'touched'), status };
}

export function compare(form: Form, history: History): void {
  const { last, touched, cause = { origin: 'code' } } = history;
  const fields = fieldsIn(form);
  const states = fields.map(stateOf);
  history.last = new Map();
  for (const [index, field] of fields.entries()) {
    const { node, path } = field;
    const now = states[index] as Record<string, Private>;
    const old = last.get(path);
    const outer = last.get(field.parent?.path ?? '');
    const note = noteOf(node);
    const before = marker;
    const when = note.touched ?? touched;
    history.last.set(path, now);
    note.pendingSince = now.status === 'pending' ? (note.pendingSince ?? Date.now()) : undefined;
    if (!isSignal(node)) {
      note.ran ??= validatorsOf(node);
      note.value = node.value;
    }
    // A Signal Form makes a field of a part of its model when that is first used.
    if (!old && outer && valueAt(outer.value, field.key) === undefined)
      add(history, { type: 'added', path, ...cause });
    for (const type in old) {
      const from = old[type];
      const to = now[type];
      if (!(type in now) || Object.is(from, to)) continue;
      if (type === 'value') addValue(history, field, from, to);
      else
        add(history, {
          type,
          path,
          from,
          to,
          ...cause,
          input: type === 'touched' && to ? inputOf(field) : undefined,
        });
    }
    if (when && marker > before) for (const it of changes.entries) if (it.marker > before) backdate(it, when);
    note.cause = undefined;
    note.touched = undefined;
  }
  for (const path of last.keys()) {
    if (history.last.has(path)) continue;
    const isTopmost = history.last.has(path.replace(/\.?[^.]*$/, ''));
    if (isTopmost) add(history, { type: 'removed', path, ...cause });
  }
  history.cause = undefined;
  history.touched = undefined;
  history.writes.length = 0;
}
