// Selectors: CSS with `:has-text("…")`, `text=…`, `label=…` and `role=button[name="…"]`.

import { ancestry, descendants, isVisible, type Scope } from './dom/tree.ts';
import { labelOf, nameOf, roleOf, textOf } from './names.ts';

const BY_WORDS = /^(text|label)=(["']?)(.*)\2$/s;
const BY_ROLE = /^role=([\w-]+)(?:\[name=(["']?)(.*)\2\])?$/s;
const WITH_TEXT = /^(.*?):has-text\((["']?)(.*?)\2\)(\s.*)?$/s;

/** Every match, in order. Throws for bad CSS. */
export function select(document: Document, selector: string): Element[] {
  const [, kind, , words = ''] = BY_WORDS.exec(selector) ?? [];
  const [, role, , name] = BY_ROLE.exec(selector) ?? [];
  if (!kind && !role) return byCss(document, selector);
  const all = [...descendants(document.body ?? document)];
  if (kind === 'label') return named(all, labelOf, words);
  if (kind === 'text') return innermost(named(all, textOf, words));
  const withRole = all.filter((element) => roleOf(element) === role);
  return name === undefined ? withRole : named(withRole, nameOf, name);
}

/** Visible exact matches if there are any; otherwise those that hold the words, in any letter case. */
function named(elements: Element[], read: (element: Element) => string, words: string): Element[] {
  const loose = elements.filter((element) => read(element).toLowerCase().includes(words.toLowerCase()));
  const exact = loose.filter((element) => read(element) === words && isVisible(element));
  return exact.length ? exact : loose;
}

function innermost(elements: Element[]): Element[] {
  const outer = new Set(elements.flatMap((element) => ancestry(element).slice(1)));
  return elements.filter((element) => !outer.has(element));
}

/** A descendant combinator may cross into a shadow root. */
function byCss(scope: Scope, selector: string): Element[] {
  const [, head, , words = '', rest] = WITH_TEXT.exec(selector) ?? [];
  if (head !== undefined) {
    const holders = named(byCss(scope, head.replace(/(^|\s)$/, '$1*')), textOf, words);
    // The innermost first, so that `div:has-text("Milk") button` is not any button of the page.
    const nearest = new Set([...innermost(holders), ...holders.toReversed()]);
    return [...nearest].flatMap((holder) => (rest ? byCss(holder, rest.trim()) : holder));
  }
  const all = [...descendants(scope)];
  const found = all.filter((element) => element.matches(selector));
  if (found.length) return found;
  const hosts = all.filter((element) => element.shadowRoot);
  for (const [outer, inner] of hosts.length ? splits(selector) : []) {
    const around = hosts.filter((host) => host.closest(outer));
    const inside = around.flatMap((host) => byCss(host.shadowRoot as ShadowRoot, inner));
    if (inside.length) return inside;
  }
  return [];
}

/** The selector cut in two at each descendant combinator. */
function* splits(selector: string): Generator<[string, string]> {
  let depth = 0;
  for (const { 0: token, index } of selector.matchAll(/\\.|"[^"]*"|'[^']*'|\s*[>+~,]\s*|\s+|[()[\]]/g)) {
    if (token === '(' || token === '[') depth++;
    else if (token === ')' || token === ']') depth--;
    else if (!depth && !token.trim()) yield [selector.slice(0, index), selector.slice(index + token.length)];
  }
}
