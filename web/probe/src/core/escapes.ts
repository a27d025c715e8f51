// Finds text under the escapes of URLs, JSON and XML, in any mix: encoders differ in which characters they escape.

import { quietly } from './safe.ts';

const ESCAPE =
  /%[c-f][\da-f](?:%[89ab][\da-f])+|%[\da-f]{2}|[%\\]u[\da-f]{4}|\\[nrt\W]|&(?:#\w{1,7}|amp|quot|apos|[lg]t);/gi;
const ESCAPE_OR_OTHER = new RegExp(`${ESCAPE.source}|[^]`, 'gi');
const ENTITIES: Record<string, string> = { amp: '&', quot: '"', apos: "'", lt: '<', gt: '>' };
const MAX_LAYERS = 5;

function decoded(code: string): string {
  if (code[0] === '%') return decodeURIComponent(code);
  if (code[0] !== '&') return /\w/.test(code) ? JSON.parse(`"${code}"`) : code.slice(1);
  return ENTITIES[code.slice(1, -1)] ?? String.fromCodePoint(Number(`0${code.slice(2, -1)}`));
}

/** What is not UTF-8 is read as Latin-1. */
const withoutLayer = (text: string): string =>
  text.replace(ESCAPE, (code) => quietly(() => decoded(code)) ?? unescape(code));

/** A form sends a space as `+`. */
const spaced = (text: string): string => text.replaceAll('+', ' ');

/** What `spansOf` must look for. A value may itself hold what looks like an escape, and lose it with those around it. */
export function readingsOf(value: string, layers = MAX_LAYERS): string[] {
  const plain = withoutLayer(value);
  return [spaced(value), ...(layers && plain !== value ? readingsOf(plain, layers - 1) : [])];
}

/** The start and the end of each place that holds one of the readings. */
export function spansOf(readings: string[], text: string, layers = MAX_LAYERS): [number, number][] {
  const [searched, plain] = [spaced(text), withoutLayer(text)];
  const spans = layers && plain !== text ? spansOf(readings, plain, layers - 1) : [];
  if (spans.length) {
    const origins: number[] = [];
    for (const { 0: piece, index } of text.matchAll(ESCAPE_OR_OTHER))
      for (let at = 0; at < withoutLayer(piece).length; at++) origins.push(index + at);
    for (const span of spans)
      for (const end of [0, 1] as const) span[end] = origins[span[end]] ?? text.length;
  }
  for (const it of readings)
    for (let at = searched.indexOf(it); at >= 0; at = searched.indexOf(it, at + it.length))
      spans.push([at, at + it.length]);
  return spans;
}
