// What the DOM has of a form: how a field is bound, labelled and shown, and what would submit it.

import { isVisible, squeeze } from '../../../../locator/src/dom/tree.ts';
import { labelOf, textOf } from '../../../../locator/src/names.ts';
import { beforeQuestions } from '../../core/questions.ts';
import { classOf, has, isObject, nameOf, own, type Private } from '../../core/safe.ts';
import { cut, describe, unwrap } from '../../core/values.ts';
import { type Instance, isLibrarys, TVIEW } from '../../core/views.ts';
import { handlerOf, isDisabled, selectorFor, shownBy, submitButtons } from './inputs.ts';
import { type Field, type Form, inputsIn, isSignal, isUncommitted, NATIVE, read } from './model.ts';
import { textOf as codeOf, templateAt } from './places.ts';

const ERROR_LIKE = '[role=alert], mat-error, [class*=error], [class*=invalid-], [class*=danger]';
const NEXT_PART = `${NATIVE}, button, fieldset, form, h1, h2, h3, h4, .ng-valid, .ng-invalid`;

let counts = new WeakMap<Node, Map<string, number>>();
beforeQuestions.push(() => {
  counts = new WeakMap();
});

export const accessorOf = ({ instance }: Instance): Private =>
  instance.valueAccessor ?? instance.controlValueAccessor;
export const isNative = ({ element }: Instance): boolean => Boolean(element.matches?.(NATIVE));

/** The model's value for a radio button or an option, which the DOM knows only as text. */
export function choiceOf(binding: Instance, element: Private): unknown {
  const accessor = accessorOf(binding);
  if (accessor?.fireUncheck) return accessor.value;
  return accessor?._getOptionValue ? accessor._getOptionValue(element.value) : element.value;
}

const plain = (value: unknown): string => squeeze(`${value ?? ''}`).replaceAll(' ', '');

function nativeDiffers(binding: Instance, value: unknown): boolean {
  const element: Private = binding.element;
  const { type, checked } = element;
  if (type === 'checkbox') return checked !== Boolean(value);
  if (isObject(value) || element.multiple || element.validity.badInput || /file|range|color/.test(type))
    return false;
  if (type === 'radio') return checked !== (plain(choiceOf(binding, element)) === plain(value));
  if (type === 'select-one') return plain(value) !== '' && plain(value) !== plain(choiceOf(binding, element));
  if (type === 'number' && element.value) return Number(element.value) !== Number(value ?? Number.NaN);
  return plain(value) !== plain(element.value);
}

/** The component on the element, where it is bound through a `value` or `checked` model. */
function componentOn({ hostView, tNode }: Instance): Private {
  for (let at = tNode.directiveStart; at < tNode.directiveEnd; at++)
    if (hostView[TVIEW].data[at].template) return hostView[at];
}

function customFacts(binding: Instance, custom: Private, { node, isSecret, bindings }: Field) {
  const accessor = accessorOf(binding);
  const property = ['value', '_value', 'checked', 'innerValue'].find((it) => own(custom, it) !== undefined);
  const [held, value] = [unwrap(own(custom, property ?? '')), read(node, 'value')];
  const def = own(classOf(custom), '\u0275cmp');
  // A radio button's `value` is its own, and a library may keep the field's anywhere.
  const isComparable = property && bindings.length === 1 && !(def && isLibrarys({ def }));
  const methods = accessor ? ['writeValue', 'registerOnChange', 'registerOnTouched', 'setDisabledState'] : [];
  return {
    class: nameOf(classOf(custom)),
    through: accessor ? 'ControlValueAccessor' : 'model',
    missing: methods.filter((it) => !custom[it]),
    empty: methods.filter((it) => /\)\s*\{\s*\}$/.test(codeOf(custom[it]))),
    property,
    holds: property && !isSecret ? describe(held) : undefined,
    drifts:
      Boolean(isComparable) &&
      !isUncommitted(node) &&
      !isObject(held) &&
      !isObject(value) &&
      plain(held) !== plain(value),
  };
}

/** Text between a field and the next part of the form, of which what looks like an error comes first. */
function textsAfter(element: Element, scope: Node): Element[] {
  const walker = document.createTreeWalker(
    scope.contains(element) ? scope : element,
    NodeFilter.SHOW_ELEMENT,
  );
  walker.currentNode = element;
  const found: Element[] = [];
  while (walker.nextNode() && found.length < 5) {
    const next = walker.currentNode as Element;
    if (!element.contains(next) && next.matches(NEXT_PART) && !next.matches('[type=radio], [type=button]'))
      break;
    const hasText = [...next.childNodes].some((it) =>
      it instanceof Text ? it.data.trim() : it instanceof HTMLSlotElement && textOf(it),
    );
    const isOthers = element.contains(next) || next.closest('label, button, a');
    if (hasText && isVisible(next) && (next.closest(ERROR_LIKE) || !isOthers)) found.push(next);
  }
  return found;
}

function errorTextOf(form: Form, element: Element, input: Element) {
  const linked = [element, input]
    .flatMap((it) =>
      `${it.getAttribute('aria-errormessage')} ${it.getAttribute('aria-describedby')}`
        .split(' ')
        .flatMap((id) => (it.getRootNode() as Document).getElementById(id) ?? []),
    )
    .filter((it) => isVisible(it) && textOf(it));
  const inside = element.shadowRoot ? textsAfter(input, element.shadowRoot) : [];
  const all = [...linked, ...inside, ...textsAfter(element, form.element ?? form.owner.element)];
  const shown = all.find((it) => it.matches(ERROR_LIKE) || it.parentElement?.matches(ERROR_LIKE)) ?? all[0];
  return (
    shown && { errorText: cut(textOf(shown), 300), errorLinked: linked.some((it) => it.contains(shown)) }
  );
}

export async function bindingFacts(form: Form, field: Field, binding: Instance) {
  const { element, instance, def } = binding;
  const { node, isSecret } = field;
  const value = read(node, 'value');
  const accessor = accessorOf(binding);
  const custom = has(accessor, 'setProperty', '_elementRef') ? undefined : (accessor ?? componentOn(binding));
  const facts = {
    directive: def.selectors[0][1],
    $at: await templateAt(binding),
    custom: custom && customFacts(binding, custom, field),
    lagsInput: instance._registered && instance.model !== undefined && !Object.is(instance.model, value),
  };
  if (!(element instanceof Element)) return facts;
  const input: Private = inputsIn(element)[0] ?? element;
  const either = (name: string) => element.getAttribute(name) ?? input.getAttribute(name) ?? undefined;
  const label = [element, input]
    .map((it) => labelOf(it) || it.title || (it.shadowRoot && it.getAttribute('label')))
    .find((it) => it && it !== input.placeholder);
  const isLabelled = label || input.labels?.length || either('aria-label');
  return {
    ...facts,
    selector: selectorFor(element, counts),
    input: input.matches(NATIVE) ? input.type : undefined,
    visible: isVisible(element),
    label: isLabelled ? cut(label ?? labelOf(input), 100) : undefined,
    shows: isNative(binding) && !isSecret ? describe(shownBy(element)) : undefined,
    outOfSync:
      isNative(binding) &&
      !custom &&
      !isUncommitted(node) &&
      !(isSignal(node) && node.parseErrors?.().length) &&
      nativeDiffers(binding, value),
    disabled: isNative(binding) ? input.disabled : undefined,
    required: Boolean(
      input.required || either('aria-required') === 'true' || input.closest('[aria-required=true]'),
    ),
    ariaInvalid: either('aria-invalid'),
    autocomplete: either('autocomplete'),
    ...(read(node, 'invalid') ? errorTextOf(form, element, input) : undefined),
  };
}

export async function submitFacts(form: Form) {
  const { element, host, root } = form;
  const controls = [...(element?.elements ?? [])] as HTMLInputElement[];
  const isChecked = element && !element.noValidate;
  return {
    $at: await templateAt(host),
    hasElement: Boolean(element),
    directive: host && (has(host.instance, 'fieldTree') ? 'formRoot' : 'ngSubmit'),
    handler: handlerOf(form),
    ignoreValidators: root.structure?.fieldManager.submitOptions?.ignoreValidators,
    submitting: isSignal(root) && root.submitting(),
    buttons: submitButtons(form).map((it) => ({
      text: cut(textOf(it), 100),
      disabled: isDisabled(it),
    })),
    textInputs: controls.filter(
      (it) => it.matches('input') && !/check|radio|hidden|submit|button/.test(it.type),
    ).length,
    refusedByBrowser: controls
      .filter((it) => isChecked && it.willValidate && !it.validity.valid)
      .map((it) => selectorFor(it, counts)),
  };
}
