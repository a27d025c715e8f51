// The document as a person sees it, shadow roots included. Nodes here may belong to another realm, or to
// jsdom, so nothing uses `instanceof` or a global of the browser.

export type View = Window & typeof globalThis;
export type Scope = Document | ShadowRoot | Element;

export const isElement = (node: Node): node is Element => node.nodeType === 1;
export const isText = (node: Node): node is Text => node.nodeType === 3;

export const is = <K extends keyof HTMLElementTagNameMap>(
  element: Element,
  name: K,
): element is HTMLElementTagNameMap[K] => element.localName === name;

export const viewOf = (element: Element): View => element.ownerDocument.defaultView as View;
export const styleOf = (element: Element): CSSStyleDeclaration => viewOf(element).getComputedStyle(element);

/** jsdom lays nothing out. */
export const hasLayout = (element: Element): boolean => 'elementFromPoint' in element.ownerDocument;

export const squeeze = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Every element under `scope`, in order. */
export function* descendants(scope: Scope): Generator<Element> {
  if (isElement(scope) && scope.shadowRoot) yield* descendants(scope.shadowRoot);
  for (const element of scope.querySelectorAll('*')) {
    yield element;
    if (element.shadowRoot) yield* descendants(element.shadowRoot);
  }
}

export function shownChildren(element: Element): Iterable<Node> {
  if (is(element, 'slot') && element.assignedNodes().length) return element.assignedNodes();
  if (is(element, 'select')) return element.selectedOptions;
  if (is(element, 'details') && !element.open) return [...element.children].filter((it) => is(it, 'summary'));
  return (element.shadowRoot ?? element).childNodes;
}

/** The element and those around it, innermost first. */
export function ancestry(element: Element): Element[] {
  const chain = [];
  for (let at: Element | null | undefined = element; at; ) {
    chain.push(at);
    at = at.assignedSlot ?? at.parentElement ?? (at.parentNode as ShadowRoot | null)?.host;
  }
  return chain;
}

export function isVisible(element: Element): boolean {
  if (styleOf(element).visibility === 'hidden') return false;
  if (!hasLayout(element)) return ancestry(element).every((it) => styleOf(it).display !== 'none');
  if (styleOf(element).display === 'contents') return [...element.children].some(isVisible);
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility();
}

/** It can still be used, as a button that shows on hover is. */
export const isTransparent = (element: Element): boolean =>
  ancestry(element).some((it) => styleOf(it).opacity === '0');
