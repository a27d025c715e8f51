import { sleep } from '../state/waiting.ts';
import type { JsonNode } from './lazy.ts';

export const MAX_MATCHES = 1000;
const SLICE_MS = 12;

export const patternOf = (text: string): RegExp =>
  new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');

/** The nodes whose key or value holds `text`, in order. It pauses often, so the page stays responsive. */
export async function search(roots: JsonNode[], text: string, signal: AbortSignal): Promise<JsonNode[]> {
  const pattern = patternOf(text);
  // Unless an escape could hide it, a value that lacks the text as written need not be opened.
  const escapes = /^[\w .,:-]*$/.test(text) ? '\\u' : '\\';
  const matches: JsonNode[] = [];
  const stack = [roots.values()];
  let pauseAt = performance.now() + SLICE_MS;
  while (stack.length > 0 && matches.length < MAX_MATCHES && !signal.aborted) {
    const node = stack.at(-1)?.next().value;
    if (!node) {
      stack.pop();
      continue;
    }
    const mayHold = pattern.test(node.raw) || node.raw.includes(escapes);
    const inKey = typeof node.key === 'string' && pattern.test(node.key);
    if (inKey || (mayHold && !node.container && pattern.test(node.text))) matches.push(node);
    if (mayHold && node.container) stack.push(node.children.values());
    if (performance.now() > pauseAt) {
      await sleep(0);
      pauseAt = performance.now() + SLICE_MS;
    }
  }
  return matches;
}
