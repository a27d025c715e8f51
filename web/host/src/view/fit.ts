// What of a view does not fit into its frame. It needs layout, so jsdom has none of this.

import { visibleText } from '../../../locator/src/dom/text.ts';
import {
  ancestry,
  isText,
  isTransparent,
  isVisible,
  squeeze,
  styleOf,
} from '../../../locator/src/dom/tree.ts';
import { selectorOf } from '../../../locator/src/near.ts';

export interface Fit {
  /** The document's width and the first element that sticks out, if it is wider than its frame. */
  overflow: { width: number; element: string } | null;
  /** A dialog or a menu that the frame is too short for. */
  cutOff: string | null;
  /** A box of no height that hides all the text. */
  collapsed: string | null;
}

/** In pixels: a shadow or a border may stick out this far. */
const SLACK = 4;
/** A dialog that has to scroll in a shorter frame than this is squeezed by the frame, and not just long. */
const ROOM_FOR_A_DIALOG = 250;

export const ownText = (element: Element): string =>
  squeeze([...element.childNodes].map((it) => (isText(it) ? it.data : '')).join(''));

const isDrawn = (element: Element): boolean => isVisible(element) && !isTransparent(element);
const isPlaced = (element: Element): boolean => /^(absolute|fixed)$/.test(styleOf(element).position);
/** The boxes around it, less the two whose overflow is the frame's. */
const boxesAround = (element: Element): Element[] => ancestry(element).slice(1, -2);
const clips = (element: Element): boolean => styleOf(element).overflow !== 'visible';

export function fitOf(root: HTMLElement, elements: Element[]): Fit {
  const cutOff = elements.find((it) => isCutOff(it, root));
  const collapsed = collapsedBox(elements);
  return {
    overflow: overflowOf(root, elements),
    cutOff: cutOff ? selectorOf(cutOff) : null,
    collapsed: collapsed ? selectorOf(collapsed) : null,
  };
}

function overflowOf(root: HTMLElement, elements: Element[]): Fit['overflow'] {
  const { body, scrollingElement } = root.ownerDocument;
  const { scrollWidth, clientWidth } = scrollingElement ?? root;
  const width = Math.max(scrollWidth, body?.scrollWidth ?? 0);
  if (width <= clientWidth + 1) return null;
  const sticksOut = (element: Element): boolean =>
    element.getBoundingClientRect().right + root.scrollLeft > clientWidth + 1 &&
    !boxesAround(element).some(clips);
  if (![root, body ?? root].some((it) => styleOf(it).overflowX !== 'visible')) {
    const element = elements.find(sticksOut);
    return { width, element: element ? selectorOf(element) : 'its content' };
  }
  // A view may mean to hide a drawer that waits outside, or a decoration, but not the text in its flow.
  const isMoved = (element: Element): boolean => isPlaced(element) || styleOf(element).transform !== 'none';
  const lost = elements.find(
    (it) => ownText(it) && sticksOut(it) && !ancestry(it).some(isMoved) && isDrawn(it),
  );
  return lost ? { width, element: selectorOf(lost) } : null;
}

/** A placed element adds nothing to the height that a view reports. */
function isCutOff(element: Element, root: HTMLElement): boolean {
  const { clientHeight: frame } = root.ownerDocument.scrollingElement ?? root;
  const isDialog = element.matches('dialog, [role=dialog], [role=alertdialog]');
  if (!isDialog && !isPlaced(element)) return false;
  const { top, bottom, height } = element.getBoundingClientRect();
  const isSqueezed = isDialog && frame < ROOM_FOR_A_DIALOG && element.scrollHeight > frame + SLACK;
  const isInFrame = top < frame && bottom > 0;
  const sticksOut =
    styleOf(element).position === 'fixed'
      ? isInFrame && (top < -SLACK || bottom > frame + SLACK)
      : bottom > frame + SLACK && root.offsetHeight <= frame + SLACK && !boxesAround(element).some(clips);
  return (
    ((isSqueezed && isInFrame) || sticksOut) && height > SLACK && isDrawn(element) && !!visibleText(element)
  );
}

function collapsedBox(elements: Element[]): Element | undefined {
  let box: Element | undefined;
  for (const element of elements) {
    if (!ownText(element) || !isDrawn(element)) continue;
    box = boxesAround(element).find((it) => !it.clientHeight && clips(it));
    const { left, top, width, height } = element.getBoundingClientRect();
    // A placed element may escape the box.
    if (!box || element.ownerDocument.elementsFromPoint(left + width / 2, top + height / 2).includes(element))
      return undefined;
  }
  return box;
}
