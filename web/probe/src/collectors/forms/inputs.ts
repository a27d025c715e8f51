// What the log of changes notes of a form's elements.

import { hostOf } from '../../core/dom.ts';
import { has, type Private } from '../../core/safe.ts';
import type { Form } from './model.ts';

/** Matches this element alone, and again after a reload. Calls for many elements share the `counts` of matches. */
export function selectorFor(element: Element, counts = new WeakMap<Node, Map<string, number>>()): string {
  const tag = element.localName;
  // Libraries and Signal Forms number their ids and names as they go.
  const marks = ['data-testid', 'id', 'formcontrolname', 'name'].flatMap((name) => {
    const value = element.getAttribute(name);
    return value && !/-\d+$|\.form\d+/.test(value) ? `${tag}[${name}=${JSON.stringify(value)}]` : [];
  });
  const root = element.getRootNode() as Document;
  const known = counts.get(root) ?? new Map<string, number>();
  counts.set(root, known);
  const isUnique = (selector: string) => {
    if (!known.has(selector)) known.set(selector, root.querySelectorAll(selector).length);
    return known.get(selector) === 1;
  };
  // A page often gets a second button or input, but seldom a second component of a kind.
  const unique = [...marks, ...(/-|^form$/.test(tag) ? [tag] : [])].find(isUnique);
  // It is unique only in its shadow root. Playwright and `page_action` take such a root for its host's content.
  const host = hostOf(element);
  const parent = element.parentElement ?? host;
  if (unique && host) return `${selectorFor(host, counts)} ${unique}`;
  if (unique || !parent) return unique ?? tag;
  let place = 0;
  for (let at: Element | null = element; at; at = at.previousElementSibling)
    if (at.localName === tag) place++;
  return `${selectorFor(parent, counts)} > ${tag}:nth-of-type(${place})`;
}

export function shownBy(element: Private): unknown {
  if (element.selectedOptions) return [...element.selectedOptions].map((it) => it.label);
  return /checkbox|radio/.test(element.type) ? element.checked : element.value;
}

/** With the custom elements that submit it by script, which the browser does not count among its `elements`. */
export function submitButtons({ element }: Form): HTMLElement[] {
  if (!element) return [];
  const custom = [...(element.getRootNode() as Document).querySelectorAll('[type=submit]')].filter(
    (it) =>
      it.shadowRoot &&
      (it.hasAttribute('form')
        ? it.getAttribute('form') === element.getAttribute('id')
        : element.contains(it)),
  );
  const native = [...element.elements].filter((it: Private) => it.type === 'submit');
  return [...new Set([...native, ...custom])] as HTMLElement[];
}

export const isDisabled = (element: Private): boolean =>
  element.matches(':disabled, [disabled]') || element.disabled === true;

export function handlerOf(form: Form): string | undefined {
  const { host, root } = form;
  if (has(host?.instance, 'fieldTree') && root.structure?.fieldManager.submitOptions?.action) return 'action';
  if (host?.instance.ngSubmit?.observers?.length) return 'ngSubmit';
  if (host?.tNode.attrs?.includes('submit')) return 'submit';
  const listeners = submitButtons(form).flatMap((it) => (globalThis as Private).ng?.getListeners?.(it) ?? []);
  return listeners.some(({ name }) => name === 'click') ? 'click' : undefined;
}
