// Notices new forms, and changes in them. Hooks on the app's stack only note causes; the probe's next task compares.

import { lastPosition } from '../../core/log.ts';
import { has, later, type Private, quietly, replace, spy } from '../../core/safe.ts';
import { stackHere } from '../../core/stack.ts';
import { unwrap } from '../../core/values.ts';
import { type Cause, compare, type History, nextMarker, noteOf, validatorsOf } from './changes.ts';
import { findForms } from './find.ts';
import { type Form, fieldsIn, isSignal, rootOf } from './model.ts';

/** Between two comparisons. */
const MAX_STACKS = 50;
const PENDING_POLL_MS = 250;
const MARKS = 'markAsTouched markAsUntouched markAsDirty markAsPristine';

/** Each sees a form whenever the page is searched. */
export const formHooks: ((form: Form) => void)[] = [];
const histories = new WeakMap<object, History>();
const hooked = new WeakSet<object>();
const touched = new Set<object>();
/** A form lives as long as one of its directives, and no longer. */
const keptBy = new WeakMap<object, Form>();
let known: WeakRef<Form>[] = [];
let isSearchDue = false;
let isPolling = false;
let searchDelayMs = 16;
let stacks = 0;

export const historyOf = (root: object): History => histories.get(root) as History;
export const knownForms = (): Form[] => known.flatMap((it) => it.deref() ?? []);
export const isNew = (object: Private): boolean =>
  Boolean(object && !hooked.has(object) && hooked.add(object));
const soon = (work: () => unknown, ms = 0) => later(() => quietly(work), ms);
const stack = (): string => (stacks++ < MAX_STACKS ? stackHere() : '');

function causeOf(origin: string): Cause {
  const $at = origin === 'code' ? stack() : undefined;
  // What is typed into the console has no script.
  const isTyped = !window.event && /<anonymous>:\d+:\d+\)?$/.test($at ?? '');
  return { origin: isTyped ? 'devtools' : origin, $at };
}

function touch(node: Private): void {
  const root = rootOf(node);
  const history = histories.get(root);
  if (!history) {
    expectForms();
    return;
  }
  history.touched = { time: Date.now(), position: lastPosition() };
  noteOf(node).touched = history.touched;
  history.cause ??= causeOf(
    /^(input|change|blur|focusout)$/.test(window.event?.type ?? '') ? 'user' : 'code',
  );
  if (!touched.size) soon(catchUp);
  touched.add(root);
}

/** The search waits for the first render, and longer on a page where it is costly. */
function expectForms(): void {
  if (!isSearchDue) soon(catchUp, searchDelayMs);
  isSearchDue = true;
}

function hook(object: Private, methods: string, before: (args: Private[], self: Private) => void): void {
  for (const method of methods.split(' ')) if (object[method]) spy(object, method, before);
}

/** The base class's, which all forms of the kind share. */
function prototypeWith(object: object, method: string): Private {
  const prototype = Object.getPrototypeOf(object);
  return has(Object.getPrototypeOf(prototype), method) ? prototypeWith(prototype, method) : prototype;
}

function hookControls(prototype: Private): void {
  hook(prototype, `${MARKS} markAsPending disable`, (_, control) => touch(control));
  hook(prototype, 'updateValueAndValidity', ([options], control) => {
    const note = noteOf(control);
    if (!control.controls && !Object.is(note.value, control.value) && histories.has(control.root)) {
      const isBound = options?.emitViewToModelChange === false;
      note.cause = causeOf(options?.emitModelToViewChange === false ? 'user' : isBound ? 'binding' : 'code');
      historyOf(control.root).cause ??= note.cause;
    }
    Object.assign(note, { value: control.value, ran: validatorsOf(control) });
    touch(control);
  });
  hook(prototype, 'setValidators setAsyncValidators clearValidators clearAsyncValidators', (_, control) => {
    // The template whose check led to a library's hook has no part in it.
    const [frames = ''] = stack().split('callHook');
    if (!/(set|clean)UpValidators/.test(frames)) noteOf(control).rulesAt = frames;
  });
  hook(prototype, 'setErrors', ([errors, options], control) => {
    touch(control);
    // An async validator's result comes this way too.
    if (control.pending && control.asyncValidator && has(options, 'emitEvent')) {
      noteOf(control).awaited = errors;
      return;
    }
    noteOf(control).given = { errors, $at: stackHere() };
    const submit = histories.get(control.root)?.submit;
    if (errors && submit?.outcome === 'ran') submit.outcome = 'rejected';
  });
}

function hookFields(prototype: Private, statePrototype: Private): void {
  hook(statePrototype, MARKS, (_, state) => touch(state.node));
  hook(prototype, 'sync', (_, node) => {
    noteOf(node).cause = { origin: 'user' };
    touch(node);
  });
}

/** A service's model outlives the form. */
function hookModel(form: WeakRef<Private>): void {
  hook(form.deref().value, 'set update', () => {
    const root = form.deref();
    const { writes } = historyOf(root);
    if (writes.length < MAX_STACKS) writes.push({ ...causeOf('code'), before: unwrap(root.value) });
    touch(root);
  });
}

function watch(form: Form): void {
  const { id, root, directives } = form;
  for (const { instance } of [...directives.values()].flat()) keptBy.set(instance, form);
  if (!histories.has(root)) {
    histories.set(root, { id, since: nextMarker(), url: location.href, last: new Map(), writes: [] });
    const prototype = prototypeWith(root, 'markAsTouched');
    if (isSignal(root)) hookModel(new WeakRef(root));
    if (isNew(prototype)) {
      if (isSignal(root)) hookFields(prototype, prototypeWith(root.nodeState, 'markAsTouched'));
      else hookControls(prototype);
    }
  }
  // While their inputs are there to tell.
  for (const field of fieldsIn(form)) field.noteSecrecy();
  for (const see of formHooks) see(form);
}

function compareAll(forms: Form[]): void {
  touched.clear();
  stacks = 0;
  for (const form of forms) quietly(() => compare(form, historyOf(form.root)));
  // Nothing announces the end of a Signal Form's async validation.
  const waiting = () => knownForms().filter(({ root }) => isSignal(root) && noteOf(root).pendingSince);
  if (isPolling || !waiting().length) return;
  isPolling = true;
  soon(() => {
    isPolling = false;
    compareAll(knownForms().filter((it) => touched.has(it.root) || waiting().includes(it)));
  }, PENDING_POLL_MS);
}

/** The forms on the page now, with the log brought up to date. */
export function currentForms(): Form[] {
  const began = performance.now();
  isSearchDue = false;
  const forms = findForms();
  known = forms.map((form) => new WeakRef(form));
  for (const form of forms) quietly(() => watch(form));
  compareAll(forms);
  searchDelayMs = Math.min(1000, Math.max(16, 50 * (performance.now() - began)));
  return forms;
}

export function catchUp(): void {
  if (isSearchDue) currentForms();
  else if (touched.size) compareAll(knownForms().filter(({ root }) => touched.has(root)));
}

quietly(() => {
  addEventListener('focusin', () => isSearchDue && soon(catchUp), true);
  // No service tells of a new form, but each of its elements gets a listener.
  for (const { prototype } of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
    function value(this: Element, ...args: Private[]) {
      if (args[0] === 'blur' || args[0] === 'submit') expectForms();
      return Reflect.apply(EventTarget.prototype.addEventListener, this, args);
    }
    replace(prototype, 'addEventListener', value);
  }
});
