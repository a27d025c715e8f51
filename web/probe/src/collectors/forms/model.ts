// One view of the three kinds of form. A node is an `AbstractControl`, or the state of a Signal Forms field.
// Reading the latter calls signals, so it is done only from a task of the probe's own.

import { descendants } from '../../../../locator/src/dom/tree.ts';
import { isElement } from '../../core/dom.ts';
import { has, isObject, type Private } from '../../core/safe.ts';
import { isSecretField, isSecretName, isTyped, noteField, PRIVATE_AREA } from '../../core/secrets.ts';
import { stepsOf } from '../../core/values.ts';
import { type Instance, listed } from '../../core/views.ts';

export interface Form {
  id: string;
  kind: 'reactive' | 'template-driven' | 'signal';
  root: Private;
  /** The component whose template has it. */
  owner: Instance;
  /** The class and the property that hold it. */
  holder?: Private;
  property?: string;
  /** Every form directive, by the node that it is bound to. */
  directives: Map<Private, Instance[]>;
  element: HTMLFormElement | null;
  /** The directive that handles a submit. */
  host?: Instance;
}

export class Field {
  readonly node: Private;
  readonly path: string;
  readonly key: string;
  readonly parent?: Field;
  isLeaf = true;
  readonly #form: Form;
  #isSecret?: boolean;

  constructor(form: Form, node: Private, key: string, parent?: Field) {
    this.#form = form;
    this.node = node;
    this.key = key;
    this.parent = parent;
    this.path = parent?.path ? `${parent.path}.${key}` : key;
  }

  /** The directives that show and edit its value. */
  get bindings(): Instance[] {
    return this.#form.directives.get(this.node)?.filter(isBinding) ?? [];
  }

  /** Looked up only when it is needed: each keystroke has all fields compared. */
  get isSecret(): boolean {
    this.#isSecret ??= this.noteSecrecy();
    return this.#isSecret;
  }

  noteSecrecy(): boolean {
    const { node, parent, key } = this;
    const isPrivate = ({ element }: Instance) =>
      inputsIn(element).some(isSecretField) || element.closest?.(PRIVATE_AREA);
    const name = parent ? key : (this.#form.property ?? '');
    const isNamedSo =
      isSecretName(name) && (parent || !childrenOf(node)) && typeof read(node, 'value') !== 'boolean';
    if (parent?.isSecret || isNamedSo || this.bindings.some(isPrivate)) secretNodes.add(node);
    if (!secretNodes.has(node)) return false;
    // A custom control's inputs have no name of their own, and may each hold a part of its value.
    const inputs = this.bindings.flatMap(({ element }) => inputsIn(element)).filter(isTyped);
    for (const it of inputs) noteField(it);
    const value = read(node, 'value');
    if (inputs.length && !isObject(value)) noteField(node, `${value ?? ''}`);
    return true;
  }
}

export const NATIVE = 'input, select, textarea';
/** A field stays secret when its input is gone. */
const secretNodes = new WeakSet<object>();

export const isSignal = (node: Private): boolean => 'submitState' in node;
export const read = (node: Private, name: string): Private => (isSignal(node) ? node[name]() : node[name]);
export const rootOf = (node: Private): Private => (isSignal(node) ? node.structure.root : node.root);
export const isEmpty = (value: Private): boolean => (value ?? '').length === 0;

export const isBinding = ({ instance }: Instance): boolean =>
  has(instance, 'valueAccessor', 'viewToModelUpdate') || has(instance, 'state', 'controlValueAccessors');

export const statusOf = (node: Private): string =>
  isSignal(node)
    ? (['disabled', 'invalid', 'pending'].find((status) => node[status]()) ?? 'valid')
    : (node.status?.toLowerCase() ?? 'valid');

/** Each error's key, with what the validator gave. */
export const errorsOf = (node: Private): [string, Private][] =>
  isSignal(node) ? node.errors().map((it: Private) => [it.kind, it]) : Object.entries(node.errors ?? {});

/** Whether input waits for a blur, a submit or a debounce. */
export const isUncommitted = (node: Private): boolean =>
  isSignal(node) ? Boolean(node.pendingSync?.()?.signal.aborted === false) : Boolean(node._pendingChange);

function childrenOf(node: Private): [string, Private][] | undefined {
  if (!isSignal(node)) return node.controls && Object.entries(node.controls);
  // To create the others would mark the app's objects. They have neither rules nor elements.
  const children = node.structure.materializedChildren?.() ?? node.structure.children();
  return children.length ? [...children].map((child) => [`${child.keyInParent()}`, child]) : undefined;
}

/** Also those in open shadow roots. A directive's element may be a comment. */
export const inputsIn = (element: Element): Element[] =>
  element.matches?.(NATIVE)
    ? [element]
    : [...(isElement(element) ? descendants(element) : [])].filter((it) => it.matches(NATIVE));

/** The root, whose path is empty, and then all fields, parents first. */
export function fieldsIn(form: Form): Field[] {
  const fields: Field[] = [];
  const visit = (field: Field): void => {
    fields.push(field);
    const children = childrenOf(field.node);
    field.isLeaf = !children;
    for (const [key, child] of children ?? []) visit(new Field(form, child, key, field));
  };
  visit(new Field(form, form.root, ''));
  return fields;
}

export const isBelow = (path: string, top = ''): boolean => !top || `${path}.`.startsWith(`${top}.`);

export function fieldAt(form: Form, wanted = '', fields = fieldsIn(form)): Field {
  const path = stepsOf(wanted).join('.');
  const found = fields.find((it) => it.path === wanted || it.path === path);
  if (found) return found;
  const nearest = fields.findLast((it) => isBelow(path, it.path)) as Field;
  const [key = ''] = stepsOf(path.slice(nearest.path.length));
  if (nearest.isLeaf && isSignal(nearest.node) && nearest.node.structure.getChild(key))
    return fieldAt(form, path);
  const known = fields.filter((it) => it.parent === nearest).map((it) => it.path);
  throw new Error(`$noField\t${form.id}\t${wanted}\t${listed(known.length ? known : [nearest.path])}`);
}

export const failing = (fields: Field[]): Field[] => fields.filter(({ node }) => errorsOf(node).length);
