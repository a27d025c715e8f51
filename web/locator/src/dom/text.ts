// Visible text. `innerText` would leave out shadow roots, and jsdom lacks it.

import { isElement, isText, shownChildren, styleOf } from './tree.ts';

const WITHOUT_TEXT = /^(script|style|template|noscript|head|title|canvas|iframe|video|audio|textarea)$/;
const INLINE = /^(inline|contents|ruby|$)/;

/** `visit` is told of each piece of text, with the style it is drawn in. */
export function visibleText(
  root: Element,
  visit?: (text: string, style: CSSStyleDeclaration) => void,
): string {
  const lines: string[] = [];
  let line = '';
  let gap = '';
  const endLine = (): void => {
    if (line) lines.push(line);
    line = gap = '';
  };
  const write = (text: string, style: CSSStyleDeclaration): void => {
    const isPreformatted = /^(pre|break-spaces)/.test(style.whiteSpace);
    for (const [index, piece] of (isPreformatted ? text.split('\n') : [text]).entries()) {
      if (index) endLine();
      const words = isPreformatted ? piece : piece.replace(/\s+/g, ' ').trim();
      if (!isPreformatted && /^\s/.test(piece)) gap ||= ' ';
      if (!words) continue;
      line += (line && gap) + words;
      gap = !isPreformatted && /\s$/.test(piece) ? ' ' : '';
      visit?.(words, style);
    }
  };
  const walk = (element: Element): void => {
    if (WITHOUT_TEXT.test(element.localName)) return;
    const style = styleOf(element);
    if (style.display === 'none' || (style.opacity === '0' && element !== root)) return;
    const isCell = style.display === 'table-cell';
    const isBlock = element.localName === 'br' || !(isCell || INLINE.test(style.display));
    const isButton = element.localName === 'button';
    if (isBlock) endLine();
    if (isButton) gap ||= ' ';
    for (const child of shownChildren(element)) {
      if (isElement(child)) walk(child);
      else if (isText(child) && style.visibility !== 'hidden') write(child.data, style);
    }
    if (isBlock) endLine();
    if (isButton) gap ||= ' ';
    if (isCell) gap = '\t';
  };
  walk(root);
  endLine();
  return lines.join('\n');
}
