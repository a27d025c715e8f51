// An element's role and accessible name, as far as selectors need them.

import { visibleText } from './dom/text.ts';
import { is, squeeze } from './dom/tree.ts';

const ROLES: [selector: string, role: string][] = [
  ['button, summary, input[type=button], input[type=submit], input[type=reset], input[type=image]', 'button'],
  ['a[href]', 'link'],
  ['input[type=checkbox]', 'checkbox'],
  ['input[type=radio]', 'radio'],
  ['input[type=range]', 'slider'],
  ['input[type=number]', 'spinbutton'],
  ['input[type=search]', 'searchbox'],
  ['input, textarea', 'textbox'],
  ['select[multiple]', 'listbox'],
  ['select', 'combobox'],
  ['option', 'option'],
  ['h1, h2, h3, h4, h5, h6', 'heading'],
  ['ul, ol', 'list'],
  ['li', 'listitem'],
  ['table', 'table'],
  ['tr', 'row'],
  ['td', 'cell'],
  ['th', 'columnheader'],
  ['img', 'img'],
  ['dialog', 'dialog'],
  ['form', 'form'],
  ['nav', 'navigation'],
  ['main', 'main'],
];

export const roleOf = (element: Element): string | undefined =>
  element.getAttribute('role') ?? ROLES.find(([selector]) => element.matches(selector))?.[1];

export const textOf = (element: Element): string =>
  is(element, 'input') && roleOf(element) === 'button' ? element.value : squeeze(visibleText(element));

export function labelOf(element: Element): string {
  const root = element.getRootNode() as Document;
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const labels = [
    ...ids.flatMap((id) => root.getElementById(id) ?? []),
    ...((element as HTMLInputElement).labels ?? []),
  ];
  const own = element.getAttribute('aria-label');
  return squeeze(own || labels.map(textOf).join(' ') || element.getAttribute('placeholder') || '');
}

/** A control that holds only an icon has the icon's name. */
function iconsOf(element: Element): string {
  const icons = [...element.querySelectorAll('img[alt], [aria-label], svg > title')];
  const shown = icons.filter((it) => !it.closest('[aria-hidden=true], [hidden]'));
  const names = shown.map((it) => it.getAttribute('aria-label') ?? it.getAttribute('alt') ?? it.textContent);
  return squeeze(names.join(' '));
}

export const nameOf = (element: Element): string =>
  labelOf(element) ||
  textOf(element) ||
  element.getAttribute('alt') ||
  iconsOf(element) ||
  element.getAttribute('title') ||
  '';
