// What an agent may do to a form.

import { announce, setValue } from '../../../../locator/src/prepare.ts';
import { inZone } from '../../core/boot.ts';
import { question } from '../../core/questions.ts';
import { has, isObject, type Private, quietly, within } from '../../core/safe.ts';
import { unwrap } from '../../core/values.ts';
import { type Instance, listed } from '../../core/views.ts';
import { render } from '../components.ts';
import { changes, takeMarker } from './changes.ts';
import { accessorOf, choiceOf, isNative } from './elements.ts';
import { oneForm } from './find.ts';
import { isDisabled, submitButtons } from './inputs.ts';
import {
  type Field,
  type Form,
  failing,
  fieldAt,
  fieldsIn,
  inputsIn,
  isBelow,
  isEmpty,
  isSignal,
  isUncommitted,
  read,
} from './model.ts';
import { currentForms, historyOf } from './watch.ts';

/** For a field or an option that an earlier value brings about. */
const APPEAR_MS = 500;
/** For async validators, after which a form is reported as pending. */
const VALIDATION_MS = 1500;
const SUBMIT_MS = 3000;
const NOT_ENTERED = '[hidden], [type=hidden], [type=radio], [type=file], [tabindex="-1"], [role=combobox]';
const MAX_SAVED = 20;
const saved = new Map<string, { id: string; fields: [string, unknown, boolean, boolean][] }>();
let savedCount = 0;

/** What a person or code would be logged as having done to `path` is the agent's. */
function asAgent<T>(form: Form, path: string | undefined, work: () => T): T {
  const before = takeMarker();
  const result = inZone(() => {
    const done = work();
    const shown = new Map([...form.directives.values()].flat().map((it) => [it.parent, it]));
    // A fault in the app's template is reported by its own next check.
    for (const it of shown.values()) quietly(() => render(it));
    return done;
  });
  currentForms();
  for (const it of changes.entries.filter(({ marker }) => marker > before)) {
    const isDirect =
      path !== undefined && it.form === form.id && (it.type !== 'value' || isBelow(it.path, path));
    if (it.origin === 'user' || isDirect) Object.assign(it, { origin: 'agent', $at: undefined });
    // The probe has no script either.
    else if (it.origin === 'devtools') it.origin = 'code';
  }
  return result;
}

const write = (node: Private, value: unknown): void =>
  isSignal(node) ? node.value.set(value) : node.setValue(value);

function choose<T>(choices: T[], value: unknown, namesOf: (choice: T) => unknown[]): T {
  const isIt = (name: unknown) => name === value || (!isObject(name) && `${name}` === `${value}`);
  const found = [0, 1].map((at) => choices.find((it) => isIt(namesOf(it)[at]))).find(Boolean);
  if (found) return found;
  const names = choices.map((it) => namesOf(it).find((name) => !isObject(name)));
  throw new Error(`$noOption\t${listed(names.map((it) => JSON.stringify(it)))}`);
}

/** The one input by which a person gives a custom element its value. A picker's inputs only show or hold one. */
function innerInput({ element }: Instance): Element | undefined {
  const inputs = inputsIn(element).filter((it) => !it.matches(NOT_ENTERED));
  return element.shadowRoot && inputs.length === 1 ? inputs[0] : undefined;
}

/** Checks that a person could enter the value, and returns how. Nothing, if the field has no input for it. */
function entering({ bindings }: Field, value: Private): (() => void) | undefined {
  const natives = bindings.filter(isNative);
  const first = natives[0] ?? bindings[0];
  if (!first) throw new Error('$noInput');
  const isRadio = natives.length > 0 && (first.element as Private).type === 'radio';
  const binding = isRadio
    ? choose(natives, value, (it) => [
        choiceOf(it, it.element),
        (it.element as Private).labels[0]?.textContent.trim(),
      ])
    : first;
  const element: Private = natives.length ? binding.element : !isObject(value) && innerInput(first);
  if (!element) return undefined;
  const { type } = element;
  if (element.matches(':disabled') || element.readOnly) throw new Error('$lockedInput');
  const options: Private[] | undefined = element.options && [...element.options].filter((it) => !it.disabled);
  const chosen =
    options &&
    (element.multiple ? [value].flat() : [value]).map((one) =>
      choose(options, one, (it) => [choiceOf(binding, it), it.label]),
    );
  const isText = !chosen && !isRadio && type !== 'checkbox';
  const trial = Object.assign(document.createElement('input'), { type });
  if (isText && type !== 'file') trial.value = value ?? '';
  if (
    type === 'checkbox'
      ? typeof value !== 'boolean'
      : isText && (isObject(value) || (`${value ?? ''}`.trim() && !trial.value))
  )
    throw new Error(`$wrongType\t${type}`);
  return () => {
    element.focus();
    if (isText) setValue(element, `${value ?? ''}`);
    for (const option of chosen ? element.options : []) option.selected = chosen?.includes(option);
    if (isText || chosen) announce(element, 'input', 'change');
    else if (element.checked !== (isRadio || value)) element.click();
    const hadFocus = document.hasFocus() && element.matches(':focus');
    element.blur();
    if (!hadFocus) element.dispatchEvent(new FocusEvent('blur', { composed: true }));
  };
}

/** The value of the option with that label, in a picker of Material, PrimeNG or ng-select. Any other stays as it is. */
function picked(binding: Instance, wanted: unknown): unknown {
  if (Array.isArray(wanted)) return wanted.map((it) => picked(binding, it));
  const setting = (...names: string[]) => names.map((it) => unwrap(accessorOf(binding)[it])).find(Boolean);
  const label = setting('optionLabel', 'bindLabel');
  const key = setting('optionValue', 'bindValue') ?? (!label && 'value');
  const options = [...setting('options', 'items')].map((it) => [
    has(it, key) ? (unwrap(it[key]) ?? null) : it,
    it[label ?? 'label'] ?? it.viewValue,
  ]);
  return choose(options, wanted, (it) => it)[0];
}

/** A group's value is spread over its fields. */
function spread(form: Form, path: string, value: unknown): [string, unknown][] {
  const field = quietly(() => fieldAt(form, path));
  if (field?.isSecret) throw new Error(`$secretField\t${path}`);
  // A Signal Form's list gets its rows from the value.
  const isResized = () => Array.isArray(value) && value.length !== field?.node.value().length;
  const isWhole = !field || field.isLeaf || (isSignal(field.node) && (field.bindings.length || isResized()));
  if (isWhole) return [[path, value]];
  if (!isObject(value)) throw new Error(`$isGroup\t${path || form.id}`);
  return Object.entries(value).flatMap(([key, member]) =>
    spread(form, path ? `${path}.${key}` : key, member),
  );
}

async function fill(id: string, values: [string, unknown][], mode: string, force: boolean) {
  const filled: string[] = [];
  const setDirectly: string[] = [];
  const given = new Map<string, Private>();
  const now = () => oneForm(currentForms(), id);
  const start = now();
  for (const [path, value] of values.flatMap(([top, whole]) => spread(start, top, whole))) {
    let obstacle = '';
    const attempt = () => {
      let enter: () => void;
      const form = now();
      try {
        const fields = fieldsIn(form);
        const field = fieldAt(form, path, fields);
        const { node } = field;
        const barred = ['disabled', 'hidden', 'readonly'].find((it) => it in node && read(node, it));
        if (fields.some((it) => it.isSecret && isBelow(it.path, field.path))) throw new Error('$holdsSecret');
        if (barred && (isSignal(node) || !force))
          throw new Error(`is ${barred}${isSignal(node) ? '' : '; force sets it anyway'}`);
        if (!isEmpty(value)) given.set(path, node);
        // What a custom control does when it is used.
        const pretend = () => {
          const option = quietly(() => picked(field.bindings[0] as Instance, value));
          write(node, option === undefined ? value : option);
          node.markAsDirty();
          node.markAsTouched();
          setDirectly.push(path);
        };
        enter = mode === 'user' && !barred ? (entering(field, value) ?? pretend) : () => write(node, value);
      } catch (error) {
        obstacle = (error as Error).message;
        return false;
      }
      asAgent(form, path, enter);
      return true;
    };
    if (!(await within(filled.length ? APPEAR_MS : 0, attempt))) return { filled, path, obstacle };
    filled.push(path);
  }
  const notTaken = [...given].filter(([, node]) => isEmpty(read(node, 'value')) && !isUncommitted(node));
  return { filled, setDirectly, stillEmpty: notTaken.map(([path]) => path) };
}

const validated = ({ root }: Form) => within(VALIDATION_MS, () => !quietly(() => read(root, 'pending')));

async function submit(form: Form, force: boolean): Promise<void> {
  await validated(form);
  const { element, root, id } = form;
  if (!element) throw new Error(`$noFormElement\t${id}`);
  const buttons = submitButtons(form);
  const button = buttons.find((it) => !isDisabled(it));
  if (buttons.length && !button && !force) throw new Error('$submitDisabled');
  asAgent(form, undefined, () =>
    button ? (button.shadowRoot?.querySelector('button') ?? button).click() : element.requestSubmit(),
  );
  await within(SUBMIT_MS, () => !historyOf(root).submit?.isOpen);
}

function focus(field?: Field): object {
  const element = field?.bindings[0]?.element;
  if (!element) throw new Error('$noFocus');
  ((inputsIn(element)[0] ?? element) as HTMLElement).focus();
  return { focused: field.path };
}

function mark(node: Private, method: string): void {
  if (!node[method]) throw new Error('$schemaDisables');
  node[method]();
}

function restore(form: Form, name: string): object {
  const state = saved.get(name);
  if (state?.id !== form.id) throw new Error(`$noSnapshot\t${form.id}\t${name}`);
  if (isSignal(form.root)) write(form.root, state.fields[0]?.[1]);
  const fields = new Map(fieldsIn(form).map((it) => [it.path, it]));
  for (const [path, value, isDirty, isTouched] of state.fields) {
    const field = fields.get(path);
    if (!field?.isLeaf) continue;
    // The app would take any write for a change.
    const { node } = field;
    if (isSignal(node) || isUncommitted(node) || !Object.is(node.value, value)) write(node, value);
    else revalidate(node);
    (node.nodeState ?? node)[isDirty ? 'markAsDirty' : 'markAsPristine']();
    (node.nodeState ?? node)[isTouched ? 'markAsTouched' : 'markAsUntouched']();
  }
  // Only the app can add or remove a control, with all that it keeps beside it. It may also answer a write with another.
  const values = new Map(state.fields.map(([path, value]) => [path, value]));
  const differing = fieldsIn(form).filter(({ path, node, isLeaf, parent }) =>
    values.has(path)
      ? isLeaf && !Object.is(values.get(path), read(node, 'value'))
      : !isSignal(node) && values.has(parent?.path ?? ''),
  );
  const missing = [...values.keys()].filter((path) => !fields.has(path));
  return { notRestored: [...new Set([...missing, ...differing.map((it) => it.path)])] };
}

/** With no value event, which the app would take for a change. Status events are sent, as views may depend on them. */
function revalidate(control: Private): void {
  const { status, errors, _runAsyncValidator: run } = control;
  // Angular would also keep an async validator's result quiet.
  control._runAsyncValidator = () => run.call(control, true, true);
  try {
    control.updateValueAndValidity({ onlySelf: true, emitEvent: false });
  } finally {
    delete control._runAsyncValidator;
  }
  if (control.status !== status || control.errors !== errors) control._updateControlsErrors(true, control);
}

function act(form: Form, { action, path, value, snapshot }: Private): object | undefined {
  const { node, path: top } = fieldAt(form, path);
  const below = fieldsIn(form).filter((it) => isBelow(it.path, top));
  switch (action) {
    case 'focus':
      return focus(below.find((it) => it.bindings.length));
    case 'focus-first-invalid':
      return focus(failing(below).find((it) => it.bindings.length));
    case 'store-as-global':
      Object.assign(globalThis, { $form: node.fieldProxy ?? node });
      return { global: '$form' };
    case 'snapshot': {
      const fields = fieldsIn(form).map((it) => [
        it.path,
        ...['value', 'dirty', 'touched'].map((name) => read(it.node, name)),
      ]);
      saved.set(`s${++savedCount}`, { id: form.id, fields: fields as Private });
      saved.delete(`s${savedCount - MAX_SAVED}`);
      return { snapshot: `s${savedCount}` };
    }
    case 'restore':
      return restore(form, snapshot);
    case 'reset':
      // The directive also forgets that the form was submitted.
      if (!top && form.host?.instance.form === node) form.host?.instance.resetForm(value ?? undefined);
      else node.reset(value ?? undefined);
      return undefined;
    case 'revalidate':
      if (isSignal(node)) node.reloadValidation();
      else
        for (const it of fieldsIn(form).reverse())
          if (isBelow(it.path, top) || isBelow(top, it.path)) revalidate(it.node);
      return undefined;
    case 'touch-all':
    case 'mark-untouched':
    case 'mark-pristine':
      for (const it of below)
        it.node[
          { 'touch-all': 'markAsTouched', 'mark-untouched': 'markAsUntouched' }[action as string] ??
            'markAsPristine'
        ]();
      return undefined;
    default:
      mark(
        node,
        { 'mark-touched': 'markAsTouched', 'mark-dirty': 'markAsDirty' }[action as string] ?? action,
      );
  }
}

question('formAction', async (args) => {
  const form = oneForm(currentForms(), args.form);
  const { id } = form;
  const marker = takeMarker();
  const filled = await fill(id, args.values, args.mode, args.force);
  if (filled.obstacle) return filled;
  const isSubmit = args.action === 'submit';
  if (isSubmit) await submit(oneForm(currentForms(), id), args.force);
  const done = args.action && !isSubmit ? asAgent(form, args.path ?? '', () => act(form, args)) : undefined;
  await validated(form);
  return { form: id, marker, ...filled, ...done };
});
