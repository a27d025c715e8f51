// What Oriel can ask the page.

import { hasDom, noDom } from './dom.ts';
import { namedValues } from './named.ts';
import { type Private, quietly } from './safe.ts';
import { blankedJson, noteSecretFields } from './secrets.ts';
import { kept } from './settings.ts';
import { withOneWalk } from './views.ts';

/** Returns plain data of the probe's own making: the app's values go through `describe` first. */
type Collector = (args: Private) => unknown;

interface Traits {
  /** The answer holds no state, and is not blanked. */
  isCode?: boolean;
  /** It is answered at once, and does not let the app run. */
  isInstant?: boolean;
}

const NUDGE_MS = 20;

const collectors = new Map<string, Traits & { collect: Collector }>();

/** What `collect` throws becomes the tool's error. */
export function question(name: string, collect: Collector, traits: Traits = {}): void {
  collectors.set(name, { collect, ...traits });
}

/** For work that a collector has put off, and that any answer may depend on. */
export const beforeQuestions: (() => void)[] = [];

/** JSON: `{ named, value, kept }` or `{ error }`. It runs in a task of its own, outside any zone or reactive context. */
export async function answer(name: string, args: unknown): Promise<string> {
  // After an unhandled rejection zone.js can hold back every `then` until its next task, so it is given some.
  const nudge = setInterval(() => {}, NUDGE_MS);
  try {
    const collector = collectors.get(name);
    if (!collector) throw new Error(`$noQuestion\t${name}`);
    if (hasDom) noteSecretFields();
    beforeQuestions.forEach(quietly);
    if (collector.isInstant) return withOneWalk(() => replyWith(collector.collect(args ?? {})));
    const value = await collector.collect(args ?? {});
    return collector.isCode ? JSON.stringify({ value: value ?? null, kept }) : replyWith(value);
  } catch (error) {
    return blankedJson({ error: reasonOf(error) });
  } finally {
    clearInterval(nudge);
  }
}

const replyWith = (value: unknown): string =>
  blankedJson({ named: namedValues(), value: value ?? null, kept });

export function reasonOf(error: unknown): string {
  const cause = !hasDom && error instanceof ReferenceError ? noDom() : error;
  return cause instanceof Error ? cause.message : String(cause);
}

/** A part of `snapshot`. It gets the most rows that a list may have. */
export const sections = new Map<string, (limit: number) => unknown>();

/**
 * A condition of `wait_for`, which Oriel polls. It gets the tool's arguments, with `after` as the log position
 * from which events count.
 */
export const conditions = new Map<string, (args: Private) => { holds: boolean; state: unknown }>();

export { matchesGlob } from './glob.ts';
