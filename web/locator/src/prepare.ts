// Waits until an element can take an input, and does the part of that input which no mouse or key can.

import { ancestry, hasLayout, is, isTransparent, isVisible, squeeze, type View, viewOf } from './dom/tree.ts';
import { textOf } from './names.ts';
import { nearMatches, selectorOf } from './near.ts';
import { select } from './select.ts';

export interface Chord {
  key: string;
  code: string;
  windowsVirtualKeyCode: number;
  modifiers: number;
  text: string;
}

export type Input =
  | { type: 'click' | 'hover' }
  | { type: 'fill'; value: string }
  | { type: 'type'; value: Chord[] }
  | { type: 'press'; value: Chord }
  | { type: 'select'; value: string[] }
  | { type: 'check'; value: boolean }
  | { type: 'wait'; value: string | null };

export interface Miss {
  reason: string;
  nearMatches: string[];
}

export type Prepared =
  { next: 'point'; x: number; y: number } | { next: 'keyboard' | 'nothing' } | ({ next: 'miss' } & Miss);

/** What stands in the way, for now. */
type Obstacle = string;

/** Inputs that take a whole value, not keystrokes. */
const PICKERS = new Map([
  ['color', '#rrggbb'],
  ['date', 'yyyy-mm-dd'],
  ['datetime-local', 'yyyy-mm-ddThh:mm'],
  ['month', 'yyyy-mm'],
  ['range', 'a number on its scale'],
  ['time', 'hh:mm'],
  ['week', 'yyyy-Www'],
]);
const NOT_FOR_TEXT = /^(button|checkbox|file|image|radio|reset|submit)$/;
const RETRY_MS = 16;

export class Locator {
  /** The element of the last input. */
  target: Element | undefined;
  readonly #view: View;

  constructor(view: View) {
    this.#view = view;
  }

  async prepare(selector: string | null, input: Input, patienceMs: number): Promise<Prepared> {
    this.target = undefined;
    if (selector === null) {
      if (hasLayout(this.#view.document.documentElement)) this.#view.focus();
      return { next: 'keyboard' };
    }
    const deadline = performance.now() + patienceMs;
    for (;;) {
      let matches: Element[];
      try {
        matches = select(this.#view.document, selector.trim());
      } catch {
        return { next: 'miss', ...this.#miss(selector, 'is not CSS, text=…, label=… or role=…[name="…"]') };
      }
      const outcome = this.#attempt(matches, input);
      if (typeof outcome !== 'string') return outcome;
      if (performance.now() >= deadline) {
        return { next: 'miss', ...this.#miss(selector, `${outcome} after ${patienceMs} ms`) };
      }
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }

  /** After the click of a `check`. A box that the click removed has done its job. */
  async confirm(selector: string, { value }: { value: boolean }): Promise<Miss | null> {
    await new Promise((resume) => setTimeout(resume));
    const isDone = !this.target?.isConnected || isChecked(this.target) === value;
    return isDone ? null : this.#miss(selector, `was clicked, and is still ${value ? 'un' : ''}checked`);
  }

  #miss(selector: string, problem: string): Miss {
    return { reason: `${selector} ${problem}`, nearMatches: nearMatches(this.#view.document, selector) };
  }

  #attempt(matches: Element[], input: Input): Prepared | Obstacle {
    if (!matches.length) return 'matches nothing';
    // A styled checkbox is often hidden behind its label.
    const surfaces = input.type === 'check' ? [...matches, ...matches.flatMap(labelsOf)] : matches;
    const shown = surfaces.filter(isVisible);
    const surface = shown.find(isInModal) ?? shown[0];
    if (!surface) return 'is not visible';
    if (input.type === 'wait') {
      // A styled checkbox or file input is often laid over its picture.
      const drawn = shown.filter((it) => is(it, 'input') || !isTransparent(it));
      if (!drawn.length) return 'is transparent';
      const isThere = drawn.some((it) => textOf(it).includes(squeeze(input.value ?? '')));
      return isThere ? { next: 'nothing' } : `says "${textOf(surface).slice(0, 200)}", not "${input.value}",`;
    }
    const control = (is(surface, 'label') && surface.control) || (surface as HTMLElement);
    this.target = control;
    if (input.type === 'hover') return pointAt(surface);
    if (control.closest('button:disabled') || control.matches(':disabled, [aria-disabled=true]')) {
      return 'is disabled';
    }
    switch (input.type) {
      case 'click':
        return pointAt(surface);
      case 'check':
        if (isChecked(control) === undefined) return 'is not a checkbox, radio button or switch';
        return isChecked(control) === input.value ? { next: 'nothing' } : pointAt(surface);
      case 'select':
        return choose(control, input.value);
      case 'fill':
        return readyToFill(control, input.value);
      case 'type':
        return readyToFill(control, input.value.map((it) => it.text).join(''));
      case 'press':
        control.focus();
        return { next: 'keyboard' };
    }
  }
}

/** A dialog that asks to confirm often repeats the button behind it. */
const isInModal = (element: Element): boolean =>
  ancestry(element).some((it) => it.matches(`[aria-modal=true]${hasLayout(it) ? ', dialog:modal' : ''}`)) &&
  !isTransparent(element);

const labelsOf = (element: Element): Element[] => [...((element as HTMLInputElement).labels ?? [])];

function isChecked(element: Element): boolean | undefined {
  if (is(element, 'input') && /^(checkbox|radio)$/.test(element.type)) return element.checked;
  const state = element.getAttribute('aria-checked');
  return state === null ? undefined : state === 'true';
}

function pointAt(element: Element): Prepared | Obstacle {
  if (!hasLayout(element)) return { next: 'point', x: 0, y: 0 };
  const { innerWidth, innerHeight, document } = viewOf(element);
  let cover: Element | null = null;
  for (const block of ['nearest', 'center'] as const) {
    element.scrollIntoView({ block, inline: block, behavior: 'instant' });
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
    cover = elementAt(document, x, y);
    const reached = [element, ...labelsOf(element)];
    // Slotted text is hit as its host.
    const isOwnHost =
      cover?.shadowRoot?.contains(element) && (is(element, 'slot') || element.querySelector('slot'));
    if (cover && (isOwnHost || ancestry(cover).some((it) => reached.includes(it))))
      return { next: 'point', x, y };
  }
  return cover ? `is covered by ${selectorOf(cover)}` : 'is outside the frame';
}

function elementAt(root: Document | ShadowRoot, x: number, y: number): Element | null {
  const hit = root.elementFromPoint(x, y);
  return hit?.shadowRoot && hit.shadowRoot !== root ? elementAt(hit.shadowRoot, x, y) : hit;
}

function choose(element: Element, wanted: string[]): Prepared | Obstacle {
  if (!is(element, 'select')) return 'is not a <select>';
  const options = [...element.options].filter((option) => !option.disabled);
  const chosen = wanted.map(
    (it) => options.find(({ value }) => value === it) ?? options.find(({ label }) => squeeze(label) === it),
  );
  if (chosen.includes(undefined)) {
    const values = options.map(({ value }) => JSON.stringify(value)).slice(0, 20);
    return `has the options ${values.join(', ')}, and not "${wanted[chosen.indexOf(undefined)]}",`;
  }
  element.focus();
  element.selectedIndex = -1;
  for (const option of chosen) if (option) option.selected = true;
  announce(element, 'input', 'change');
  return { next: 'nothing' };
}

function readyToFill(element: HTMLElement, value: string): Prepared | Obstacle {
  const isField = is(element, 'textarea') || (is(element, 'input') && !NOT_FOR_TEXT.test(element.type));
  if (!isField && !element.closest('[contenteditable]:not([contenteditable=false])')) {
    return 'is not a text field';
  }
  if (isField && element.readOnly) return 'is read-only';
  if (isField && element.type === 'number' && Number.isNaN(Number(value)))
    return `takes numbers, not "${value}",`;
  const example = isField ? PICKERS.get(element.type) : undefined;
  if (example) {
    // On a copy, since the browser logs each value that a shown input refuses.
    const trial = Object.assign(element.cloneNode() as HTMLInputElement, { value });
    if (trial.value !== value.trim() && trial.value !== value.toLowerCase())
      return `takes ${example}, not "${value}",`;
  }
  element.focus();
  if (example) {
    setValue(element, value);
    announce(element, 'input', 'change');
    return { next: 'nothing' };
  }
  if (isField) element.select();
  else viewOf(element).getSelection()?.selectAllChildren(element);
  return { next: 'keyboard' };
}

/** Past the setter that React puts on the element, which would hide the change from it. */
export function setValue(field: Element, value: string): void {
  Reflect.set(Object.getPrototypeOf(field), 'value', value, field);
}

export function announce(element: Element, ...types: string[]): void {
  const { Event } = viewOf(element);
  for (const type of types) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}
