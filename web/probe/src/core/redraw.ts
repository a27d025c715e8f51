// A picture of an element in a person's tab, whose true pixels no script can read. Its copy is drawn as an SVG,
// so web fonts, frames and images are missing.

import { NativePromise } from './safe.ts';

const MAX_ELEMENTS = 3000;
const NOT_DRAWN = /^(script|style|link|iframe|noscript|template)$/;

function childrenOf(element: Element): Node[] {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
}

function copyOf(root: Element, covered: Set<Element>): Element {
  // A document without a window loads nothing and runs no custom element.
  const inert = document.implementation.createHTMLDocument();
  let count = 0;
  const copy = (element: Element): Element => {
    if (++count > MAX_ELEMENTS) throw new Error(`$tooLarge\t${MAX_ELEMENTS}`);
    const twin = inert.importNode(element) as HTMLElement;
    // Attributes such as `(click)` are not XML.
    for (const name of twin.getAttributeNames()) if (!/^[a-z][\w-]*$/i.test(name)) twin.removeAttribute(name);
    const style = getComputedStyle(element);
    twin.style.cssText = [...style].map((name) => `${name}:${style.getPropertyValue(name)}`).join(';');
    if (covered.has(element)) {
      Object.assign(twin.style, { background: 'gray', filter: 'contrast(0)', textShadow: 'none' });
    } else if (element instanceof HTMLInputElement) {
      twin.setAttribute('value', element.value);
      twin.toggleAttribute('checked', element.checked);
    }
    if (element instanceof HTMLOptionElement) twin.toggleAttribute('selected', element.selected);
    for (const child of childrenOf(element)) {
      if (child instanceof Text) twin.append(child.data);
      else if (child instanceof Element && !NOT_DRAWN.test(child.localName)) twin.append(copy(child));
    }
    if (element instanceof HTMLTextAreaElement) twin.textContent = element.value;
    return twin;
  };
  const twin = copy(root) as HTMLElement;
  Object.assign(twin.style, { margin: '0', position: 'relative', inset: '0' });
  if (twin.style.display === 'inline') twin.style.display = 'block';
  return twin;
}

/** A PNG in base64. */
export async function redraw(
  element: Element,
  width: number,
  height: number,
  covered: Set<Element>,
): Promise<string> {
  const markup = new XMLSerializer().serializeToString(copyOf(element, covered));
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"><foreignObject width="100%" height="100%">${markup}</foreignObject></svg>`;
  const image = new Image();
  await new NativePromise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error('$notDrawn'));
    image.src = `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`;
  });
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  canvas.getContext('2d')?.drawImage(image, 0, 0);
  return canvas.toDataURL().replace(/^.*,/, '');
}
