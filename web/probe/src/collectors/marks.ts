// Outlines and covers. They are animations, which leave the DOM and its styles as the app has them.

import { descendants } from '../../../locator/src/dom/tree.ts';
import { question } from '../core/questions.ts';
import { redraw } from '../core/redraw.ts';
import { blank, isSecretField, searchedRoots } from '../core/secrets.ts';
import { briefOf, componentAround, components, findComponent, findElement } from '../core/views.ts';
import { hydrationOf } from './components.ts';

const OUTLINE_MS = 4000;
const MAX_SIDE = 2000;
const HYDRATION_COLOURS: Record<string, string> = { hydrated: 'green', skipped: 'orange', mismatched: 'red' };
/** Every pixel becomes the same grey. */
const COVER = { backgroundColor: 'gray', filter: 'contrast(0)', color: 'transparent', textShadow: 'none' };
const outlines: Animation[] = [];
const covers: Animation[] = [];

interface Target {
  component?: string;
  selector?: string;
}

function outline(element: Element, colour: string, duration: number): void {
  const look = { outline: `3px solid ${colour}`, outlineOffset: '-2px' };
  outlines.push(element.animate([look, look], duration));
}

function targetOf({ component, selector }: Target) {
  const { found, others } = component ? findComponent(component) : { found: undefined, others: undefined };
  const element = found?.element ?? findElement(selector ?? '');
  if (!(element instanceof Element)) throw new Error(`$noElement\t${component}`);
  // A host is inline unless styled, and its box may not hold its children's.
  const contents = document.createRange();
  contents.selectNodeContents(element.shadowRoot ?? element);
  element.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  // The range also covers what scrolls, or is hidden, inside the element.
  const isInline = /^(inline|contents)$/.test(getComputedStyle(element).display) || !element.clientHeight;
  const boxes = (isInline ? [element, contents] : [element])
    .map((it) => it.getBoundingClientRect())
    .filter((it) => it.width && it.height);
  const [left, top] = [Math.min(...boxes.map((it) => it.left)), Math.min(...boxes.map((it) => it.top))];
  const [right, bottom] = [
    Math.max(...boxes.map((it) => it.right)),
    Math.max(...boxes.map((it) => it.bottom)),
  ];
  const box = boxes.length
    ? { x: left + scrollX, y: top + scrollY, width: right - left, height: bottom - top }
    : null;
  const owner = found ?? componentAround(element);
  return { element, facts: { component: owner && briefOf(owner), others, box } };
}

question('highlight', (args) => {
  for (const it of outlines.splice(0)) it.cancel();
  if (args.hydration === undefined) {
    const { element, facts } = targetOf(args);
    outline(element, 'magenta', OUTLINE_MS);
    return facts;
  }
  const counts: Record<string, number> = {};
  for (const { element } of args.hydration ? components() : []) {
    const status = hydrationOf(element) ?? 'client';
    counts[status] = (counts[status] ?? 0) + 1;
    outline(element, HYDRATION_COLOURS[status] ?? 'gray', Infinity);
  }
  return { hydration: args.hydration, outlined: counts };
});

/** Secret fields, and whatever else shows the value of one. */
function showingSecrets(): Set<Element> {
  const found = new Set<Element>();
  // A root that the HTML declares was made by no script.
  const open = [...descendants(document)].flatMap((it) => it.shadowRoot ?? []);
  for (const root of new Set([...searchedRoots(), ...open])) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text; text = texts.nextNode()) {
      const shown = text.nodeValue ?? '';
      if (blank(shown) !== shown) found.add(text.parentElement ?? (root as ShadowRoot).host);
    }
    for (const it of root.querySelectorAll<HTMLInputElement>('input, textarea')) {
      if (blank(it.value) !== it.value || isSecretField(it)) found.add(it);
    }
  }
  return found;
}

function pictureOf(args: Target) {
  const { element, facts } = targetOf(args);
  const { box, ...rest } = facts;
  if (!box) throw new Error('$noRoom');
  const clip = {
    ...box,
    width: Math.min(box.width, MAX_SIDE),
    height: Math.min(box.height, MAX_SIDE),
    scale: 1,
  };
  const cut = box.width > MAX_SIDE || box.height > MAX_SIDE ? `at ${MAX_SIDE} px` : undefined;
  return { element, facts: { ...rest, clip, cut } };
}

function cover(args: Target) {
  const { facts } = pictureOf(args);
  covers.push(...[...showingSecrets()].map((it) => it.animate([COVER, COVER], 60_000)));
  const { x, y, width, height } = facts.clip;
  const view = visualViewport ?? { width: 0, height: 0 };
  const [left, top] = [x - scrollX, y - scrollY];
  const isInView = left >= 0 && top >= 0 && left + width <= view.width && top + height <= view.height;
  return { ...facts, isInView, isCovered: covers.length > 0 };
}

question('cover', cover, { isInstant: true });
question('uncover', () => {
  for (const it of covers.splice(0)) it.cancel();
});

question(
  'redraw',
  async (args) => {
    const { element, facts } = pictureOf(args);
    const [width, height] = [Math.ceil(facts.clip.width), Math.ceil(facts.clip.height)];
    return { ...facts, screenshot: await redraw(element, width, height, showingSecrets()) };
  },
  { isCode: true },
);
