// The colours that a view is drawn in. It needs layout, so jsdom has none of this.

import { ancestry, is, isTransparent, isVisible, styleOf, viewOf } from '../../../locator/src/dom/tree.ts';
import { selectorOf } from '../../../locator/src/near.ts';
import { ownText } from './fit.ts';

export interface Looks {
  /** The share of the text that is drawn in a dark colour. */
  darkText: number | null;
  /** The start of texts that can hardly be told from their background. */
  faintText: string[];
}

type Colour = [red: number, green: number, blue: number, alpha: number];

/** Of 255. */
const DARK = 100;
/** Accessibility asks for 4.5, and muted text has 2 or more. This is text that a person would not find. */
const FAINT_CONTRAST = 1.3;
const MAX_FAINT = 20;
const PREFERS_DARK = '(prefers-color-scheme: dark)';

/** `letters` counts the visible text by its colour. */
export function looksOf(elements: Element[], letters: Map<string, number>): Looks {
  const colourOf = colourReader();
  let [dark, all] = [0, 0];
  for (const [color, count] of letters) {
    const [red, green, blue] = colourOf(color);
    if (0.299 * red + 0.587 * green + 0.114 * blue < DARK) dark += count;
    all += count;
  }
  const faint = elements.filter(
    (it) => inkedText(it) && isFaint(it, colourOf) && isVisible(it) && !isTransparent(it),
  );
  return {
    darkText: all ? dark / all : null,
    faintText: faint.slice(0, MAX_FAINT).map(inkedText),
  };
}

/** A field's value is not quoted, since it may be a secret. */
const inkedText = (element: Element): string =>
  is(element, 'input') && element.value && /^(text|search|email|url|tel|number)$/.test(element.type)
    ? `the value of ${selectorOf(element)}`
    : ownText(element) && `"${ownText(element).slice(0, 40)}"`;

/** False wherever the background is not plain: a picture, a blend, or whatever lies under a placed element. */
function isFaint(element: Element, colourOf: (css: string) => Colour): boolean {
  const own = styleOf(element);
  const isDrawing = 'ownerSVGElement' in element;
  if (isDrawing && (own.stroke !== 'none' || /^(none|url)/.test(own.fill))) return false;
  const ink = colourOf(isDrawing ? own.fill : own.color);
  const isDecorated = own.textShadow !== 'none' || own.webkitTextStrokeWidth !== '0px';
  if (ink[3] < 255 || isDecorated || element.closest(':disabled, [aria-hidden=true]')) return false;
  for (const around of ancestry(element)) {
    const { backgroundColor, backgroundImage, position } = styleOf(around);
    const paper = colourOf(backgroundColor);
    if (backgroundImage !== 'none') return false;
    if (paper[3] === 255) return contrast(ink, paper) < FAINT_CONTRAST && !hasLayers(element, around);
    if (paper[3] > 0 || position === 'absolute' || position === 'fixed') return false;
  }
  const canvas = colourOf(canvasOf(element.ownerDocument));
  return contrast(ink, canvas) < FAINT_CONTRAST && !hasLayers(element, element.ownerDocument.body);
}

/** Whether something else may be painted between the two, as a slider's thumb or a hero picture is. */
function hasLayers(element: Element, backdrop: Element): boolean {
  const chain = ancestry(element);
  const between = chain.slice(0, chain.indexOf(backdrop) + 1);
  const { left, top, width, height } = element.getBoundingClientRect();
  const stack = element.ownerDocument.elementsFromPoint(left + width / 2, top + height / 2);
  return (
    stack.some((it) => !chain.includes(it) && !element.contains(it)) ||
    between.some((it) =>
      ['::before', '::after'].some((part) => viewOf(it).getComputedStyle(it, part).position === 'absolute'),
    )
  );
}

/** What shows through a view with no background: white, unless both it and its host are dark. */
function canvasOf(document: Document): string {
  const meta = document.querySelector<HTMLMetaElement>('meta[name=color-scheme]')?.content ?? '';
  const own = styleOf(document.documentElement).colorScheme;
  const schemes = own === 'normal' ? meta : own;
  const isDark = schemes.includes('dark') && (!schemes.includes('light') || matchMedia(PREFERS_DARK).matches);
  return isDark ? '#121212' : '#fff';
}

/** As WCAG defines it: from 1 to 21. */
function contrast(a: Colour, b: Colour): number {
  const linear = (value: number): number =>
    value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4;
  const [first = 1, second = 1] = [a, b].map(
    ([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05,
  );
  return Math.max(first, second) / Math.min(first, second);
}

/** A canvas turns a colour of any notation into sRGB. */
function colourReader(): (css: string) => Colour {
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const known = new Map<string, Colour>();
  return (css) => {
    if (pixel && !known.has(css)) {
      pixel.clearRect(0, 0, 1, 1);
      pixel.fillStyle = css;
      pixel.fillRect(0, 0, 1, 1);
      known.set(css, [...pixel.getImageData(0, 0, 1, 1).data] as Colour);
    }
    return known.get(css) ?? [0, 0, 0, 0];
  };
}
