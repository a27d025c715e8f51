// The events that a browser's mouse and keyboard would cause.

import { is, type View } from '../../../locator/src/dom/tree.ts';
import {
  announce,
  type Chord,
  type Input,
  type Locator,
  type Miss,
  setValue,
} from '../../../locator/src/prepare.ts';

const BUBBLING = { bubbles: true, cancelable: true, composed: true };
const FOCUSABLE = 'a[href], button, input, select, textarea, [tabindex]';

/** Fields that owe a `change` event when they are left. */
const edited = new WeakSet<Element>();

export async function giveInput(
  view: View,
  locator: Locator,
  [selector, input, patienceMs]: [string | null, Input, number],
): Promise<Miss | null> {
  const prepared = await locator.prepare(selector, input, patienceMs);
  if (prepared.next === 'miss') return prepared;
  const target = (locator.target ?? focused(view.document) ?? view.document.body) as HTMLElement;
  if (prepared.next === 'point') point(view, target, input.type !== 'hover');
  else if (input.type === 'press') press(view, target, input.value);
  else if (input.type === 'fill' && prepared.next === 'keyboard') type(target, () => input.value);
  else if (input.type === 'type' && prepared.next === 'keyboard') {
    type(target, () => '');
    for (const chord of input.value) press(view, (focused(view.document) ?? target) as HTMLElement, chord);
  }
  return input.type === 'check' && selector ? locator.confirm(selector, input) : null;
}

const focused = ({ activeElement }: DocumentOrShadowRoot): Element | null =>
  (activeElement?.shadowRoot && focused(activeElement.shadowRoot)) ?? activeElement;

function point(view: View, target: HTMLElement, isClick: boolean): void {
  const fire = (...phases: string[]): void => {
    for (const phase of phases) {
      const options = { ...BUBBLING, bubbles: phase !== 'enter' };
      target.dispatchEvent(new (view.PointerEvent ?? view.MouseEvent)(`pointer${phase}`, options));
      target.dispatchEvent(new view.MouseEvent(`mouse${phase}`, options));
    }
  };
  fire('over', 'enter', 'move');
  if (!isClick) return;
  fire('down');
  const focusable = target.closest<HTMLElement>(FOCUSABLE);
  if (focusable) focusable.focus();
  else (focused(view.document) as HTMLElement | null)?.blur();
  fire('up');
  target.dispatchEvent(new view.MouseEvent('click', { ...BUBBLING, detail: 1 }));
}

function press(view: View, target: HTMLElement, chord: Chord): void {
  const { key, code, windowsVirtualKeyCode: keyCode, modifiers } = chord;
  const [altKey, ctrlKey, metaKey, shiftKey] = [1, 2, 4, 8].map((bit) => Boolean(modifiers & bit));
  const options = { ...BUBBLING, key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey };
  const fire = (name: string): boolean => target.dispatchEvent(new view.KeyboardEvent(name, options));
  if (fire('keydown') && (!chord.text || fire('keypress'))) act(target, chord, shiftKey ? -1 : 1);
  fire('keyup');
}

/** A key's default action. */
function act(target: HTMLElement, { key, text }: Chord, direction: number): void {
  const isPressable = target.matches('button, summary, [type=submit], [type=checkbox], [type=radio]');
  if (key === 'Tab') {
    const stops = [...target.ownerDocument.querySelectorAll<HTMLElement>(FOCUSABLE)];
    stops[stops.indexOf(target) + direction]?.focus();
  } else if ((isPressable && (key === 'Enter' || key === ' ')) || (is(target, 'a') && key === 'Enter')) {
    target.click();
  } else if (is(target, 'input') && key === 'Enter') {
    commit(target);
    const submitter = target.form?.querySelector<HTMLElement>('button:not([type]), [type=submit]');
    if (submitter) submitter.click();
    else target.form?.requestSubmit();
  } else if (is(target, 'input') || is(target, 'textarea')) {
    if (key === 'Backspace') type(target, (old) => old.slice(0, -1));
    else if (text) type(target, (old) => old + text.replace('\r', '\n'));
  }
}

function type(target: HTMLElement, edit: (old: string) => string): void {
  if (is(target, 'input') || is(target, 'textarea')) {
    setValue(target, edit(target.value));
    edited.add(target);
    target.addEventListener('blur', () => commit(target), { once: true });
  } else {
    target.textContent = edit(target.textContent);
  }
  announce(target, 'input');
}

function commit(field: Element): void {
  if (edited.delete(field)) announce(field, 'change');
}
