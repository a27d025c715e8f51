// Finds the forms on the page through their directives, and names them.

import { isDevelopment } from '../../core/boot.ts';
import { classOf, fieldsOf, has, isObject, nameOf, type Private, quietly } from '../../core/safe.ts';
import { type Instance, instances, isLibrarys, labelOf, listed } from '../../core/views.ts';
import { type Form, isBinding, isSignal, rootOf } from './model.ts';

type Naming = Pick<Form, 'id' | 'holder' | 'property'>;

const names = new WeakMap<object, Naming>();

/** A directive of reactive or template-driven forms. */
const isClassic = ({ instance }: Instance): boolean => '_onDestroyCallbacks' in instance;

/** Directives whose setup failed: they have no control, no value accessor or no name. */
export const brokenDirectives = (): Instance[] =>
  instances().filter((it) => {
    const { instance } = it;
    return isClassic(it) && (!nodeBoundBy(it) || instance._added === false || instance._registered === false);
  });

function nodeBoundBy(it: Instance): Private {
  const { instance } = it;
  if (isClassic(it)) return quietly(() => has(instance.control, 'markAsPending') && instance.control);
  if (it.view) return undefined;
  // A component may take `formField` only to pass it on.
  if (isBinding(it)) return instance.isFieldBinding !== false && quietly(() => instance.state());
  return has(instance, 'fieldTree', 'onSubmit') && quietly(() => instance.fieldTree()());
}

/** By the outermost component that has it in a property, unless a service has it. */
function namingOf(root: Private, first: Instance): Naming {
  const held = isSignal(root) ? root.fieldProxy : root;
  const propertyIn = (object: object) => fieldsOf(object).find(([, value]) => value === held)?.[0];
  let naming: Naming | undefined;
  for (let at = first.parent; at && !has(first.instance, '_registered'); at = at.parent) {
    const services = fieldsOf(at.instance).map(([, value]) => value);
    for (const object of [
      at.instance,
      ...services.filter((it) => isObject(it) && has(classOf(it), '\u0275prov')),
    ]) {
      const [property, holder] = [propertyIn(object), classOf(object)];
      const name = object !== at.instance && isDevelopment() ? nameOf(holder) : labelOf(at);
      if (property) naming = { id: `${name}.${property}`, holder, property };
    }
  }
  const { parent = first, element, tNode } = first;
  const name = tNode.localNames?.[0] || element.getAttribute?.('name') || element.id || element.localName;
  return naming ?? { id: `${labelOf(parent)}.${name ?? 'form'}`, holder: parent.def.type };
}

export function findForms(): Form[] {
  const byRoot = new Map<Private, Form['directives']>();
  const hosts = new Map<Element | null, Instance>();
  for (const it of instances()) {
    const node = nodeBoundBy(it);
    if (!node) continue;
    const directives = byRoot.get(rootOf(node)) ?? new Map();
    byRoot.set(rootOf(node), directives.set(node, [...(directives.get(node) ?? []), it]));
    if (has(it.instance, 'onSubmit') && !has(hosts.get(it.element)?.instance, 'fieldTree'))
      hosts.set(it.element, it);
  }
  const taken = new Set([...byRoot.keys()].map((root) => names.get(root)?.id));
  const counts = new Map<string, number>();
  const forms: Form[] = [];
  for (const [root, directives] of byRoot) {
    const all = [...directives.values()].flat();
    const first = all[0] as Instance;
    const isTemplateDriven = has(first.instance, '_directives') || has(first.instance, '_registered');
    // FormsModule puts an NgForm on every <form>, whatever its fields belong to.
    if (isTemplateDriven && !all.some(isBinding)) continue;
    // A library's control may be built on another, through an ngModel of its own.
    if (isTemplateDriven && !root.controls && first.parent && isLibrarys(first.parent)) continue;
    const naming = names.get(root) ?? namingOf(root, first);
    for (const base = naming.id; !names.has(root) && taken.has(naming.id); ) {
      counts.set(base, (counts.get(base) ?? 1) + 1);
      naming.id = `${base}#${counts.get(base)}`;
    }
    names.set(root, naming);
    taken.add(naming.id);
    // A lone control in another form's <form> is not submitted with it.
    const isLone = !isSignal(root) && !root.controls;
    const element = isLone ? null : (all.map((it) => it.element.closest?.('form')).find(Boolean) ?? null);
    forms.push({
      ...naming,
      kind: isSignal(root) ? 'signal' : isTemplateDriven ? 'template-driven' : 'reactive',
      root,
      owner: first.parent ?? first,
      directives,
      element,
      host: hosts.get(element) ?? hosts.get(first.element),
    });
  }
  return forms;
}

export const isMeant = (id: string, name = ''): boolean => id.toLowerCase().includes(name.toLowerCase());

/** By an id, or else by a part of one. */
export function formsNamed(forms: Form[], name?: string): Form[] {
  const exact = forms.filter(({ id }) => id === name);
  const found = exact.length ? exact : forms.filter(({ id }) => isMeant(id, name));
  if (found.length || !name) return found;
  throw new Error(`$noForm\t${name}\t${listed(forms.map(({ id }) => id)) || 'none'}`);
}

export function oneForm(forms: Form[], name?: string): Form {
  const named = formsNamed(forms, name);
  const groups = named.filter(({ root }) => isSignal(root) || root.controls);
  const [form, ...others] = name || !groups.length ? named : groups;
  if (!form) throw new Error('$noForms');
  if (others.length) throw new Error(`$manyForms\t${listed(named.map(({ id }) => id))}`);
  return form;
}
