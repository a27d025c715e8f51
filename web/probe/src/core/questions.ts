// What Oriel can ask the page.

import { hasDom, noDom } from './dom.ts';
import { namedValues } from './named.ts';
import { type Private, quietly, wellFormed } from './safe.ts';
import { blank, noteSecretFields } from './secrets.ts';
import { kept } from './settings.ts';

/** Returns plain data of the probe's own making: the app's values go through `describe` first. */
type Collector = (args: Private) => unknown;

const collectors = new Map<string, { collect: Collector; isCode: boolean }>();

/** What `collect` throws becomes the tool's error. An answer that `isCode` holds no state, and is not blanked. */
export function question(name: string, collect: Collector, { isCode = false } = {}): void {
  collectors.set(name, { collect, isCode });
}

/** For work that a collector has put off, and that any answer may depend on. */
export const beforeQuestions: (() => void)[] = [];

/** JSON: `{ named, value, kept }` or `{ error }`. It runs in a task of its own, outside any zone or reactive context. */
export async function answer(name: string, args: unknown): Promise<string> {
  try {
    const collector = collectors.get(name);
    if (!collector) throw new Error(`this page's probe does not know "${name}"; reload the page`);
    if (hasDom) noteSecretFields();
    beforeQuestions.forEach(quietly);
    const value = (await collector.collect(args ?? {})) ?? null;
    if (collector.isCode) return JSON.stringify({ value, kept });
    return JSON.stringify({ named: namedValues(), value, kept }, leaving);
  } catch (error) {
    return JSON.stringify({ error: reasonOf(error) }, leaving);
  }
}

export function reasonOf(error: unknown): string {
  const cause = !hasDom && error instanceof ReferenceError ? noDom() : error;
  return cause instanceof Error ? cause.message : String(cause);
}

const leaving = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? wellFormed(blank(value)) : value;

/** A part of `snapshot`. It gets the most rows that a list may have. */
export const sections = new Map<string, (limit: number) => unknown>();

/**
 * A condition of `wait_for`, which Oriel polls. It gets the tool's arguments, with `after` as the log position
 * from which events count.
 */
export const conditions = new Map<string, (args: Private) => { holds: boolean; state: unknown }>();

export { matchesGlob } from './glob.ts';
