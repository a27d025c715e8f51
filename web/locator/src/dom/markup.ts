// The DOM as HTML: with shadow roots and what was typed, without the bulk of scripts, styles and data URLs.

import { is, isElement, isText } from './tree.ts';

const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const LONG_DATA_URL = /(data:[\w/+.;=-]+,[^"')\s]{40})[^"')\s]{60,}/g;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** A field stays secret when "show password" changes its type. */
export const passwordFields = new WeakSet<EventTarget>();

const escaped = (text: string, special: RegExp): string => text.replace(special, (it) => ENTITIES[it] ?? it);

export function markup(node: Node): string {
  if (isText(node)) return escaped(node.data, /[&<>]/g);
  if (!isElement(node)) return '';
  const name = node.localName;
  const tag = `<${name}${[...attributes(node)].map(attribute).join('')}>`;
  return VOID.test(name) ? tag : `${tag}${contents(node)}</${name}>`;
}

function contents(element: Element): string {
  if (element.localName === 'script' || element.localName === 'style') return '';
  if (is(element, 'textarea')) return escaped(element.value, /[&<>]/g);
  const inside = (parent: Node): string => [...parent.childNodes].map(markup).join('');
  const shadow =
    element.shadowRoot && `<template shadowrootmode="open">${inside(element.shadowRoot)}</template>`;
  return (shadow ?? '') + inside(element);
}

function attributes(element: Element): Map<string, string> {
  const all = new Map([...element.attributes].map(({ name, value }) => [name, value]));
  const flag = (name: string, isOn: boolean): unknown => (isOn ? all.set(name, '') : all.delete(name));
  if (is(element, 'option')) flag('selected', element.selected);
  if (is(element, 'input')) {
    if (element.type === 'checkbox' || element.type === 'radio') flag('checked', element.checked);
    else if (element.type === 'password' || passwordFields.has(element)) all.delete('value');
    else if (element.value || all.has('value')) all.set('value', element.value);
  }
  return all;
}

const attribute = ([name, value]: [string, string]): string =>
  ` ${name}="${escaped(value.replace(LONG_DATA_URL, '$1…'), /[&"]/g)}"`;
