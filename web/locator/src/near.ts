// What the caller may have meant by a selector that matched nothing.

import { descendants, isVisible } from './dom/tree.ts';
import { nameOf, roleOf } from './names.ts';

const CANDIDATES = 'a, button, input, select, textarea, summary, [role], [id], [class], [data-testid]';
const CONTROLS = 'a, button, input, select, textarea, summary, [role]';
const MAX_CANDIDATES = 2000;
const MAX_SHOWN = 5;

export function nearMatches(document: Document, selector: string): string[] {
  const [, , words] = /(?:\[name=|:has-text\()(["']?)(.*)\1[\])]/.exec(selector) ?? [];
  const isByName = /^(text|label)=/.test(selector) || (!!words && /^role=|:has-text/.test(selector));
  const wanted = pairs((isByName && words) || selector.replace(/^(text|label|role)=/, ''));
  const candidates = [...descendants(document.body ?? document)].filter((it) => it.matches(CANDIDATES));
  const scored = candidates.slice(0, MAX_CANDIDATES).map((element) => {
    const isControl = element.matches(CONTROLS);
    const name = isControl || !element.childElementCount ? nameOf(element).slice(0, 40) : '';
    const role = isByName && name && roleOf(element);
    const own = role ? `role=${role}[name="${name}"]` : selectorOf(element, name);
    const likeness = Math.max(role ? 0 : overlap(wanted, pairs(own)), overlap(wanted, pairs(name)));
    return { element, own, name, score: likeness + (isControl ? 0.25 : 0) };
  });
  const best = scored.filter(({ score }) => score >= 0.25).sort((a, b) => b.score - a.score);
  const lines = best.map(({ element, own, name }) => {
    const says = name && !own.includes(name) ? ` "${name}"` : '';
    return `${own}${says}${isVisible(element) ? '' : ' (hidden)'}`;
  });
  return [...new Set(lines)].slice(0, MAX_SHOWN);
}

export function selectorOf(element: Element, name = ''): string {
  const tag = element.localName;
  if (element.id)
    return /^[a-z_][\w-]*$/i.test(element.id) ? `${tag}#${element.id}` : `${tag}[id="${element.id}"]`;
  const key = ['data-testid', 'name'].find((attribute) => element.hasAttribute(attribute));
  if (key) return `${tag}[${key}="${element.getAttribute(key)}"]`;
  const classes = [...element.classList].filter((it) => /^[a-z_][\w-]*$/i.test(it)).slice(0, 2);
  const role = roleOf(element);
  return !classes.length && role && name ? `role=${role}[name="${name}"]` : [tag, ...classes].join('.');
}

function pairs(text: string): Set<string> {
  const letters = text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  return new Set(Array.from({ length: letters.length - 1 }, (_, at) => letters.slice(at, at + 2)));
}

const overlap = (a: Set<string>, b: Set<string>): number =>
  (2 * [...a].filter((pair) => b.has(pair)).length) / (a.size + b.size || 1);
