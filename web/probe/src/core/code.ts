// Where code is in the page's scripts. Oriel maps a `$at` or `$stack` in any answer back to source.

import { hasDom } from './dom.ts';
import { question } from './questions.ts';
import { nativeFetch } from './safe.ts';

const DEPENDENCY = /\/(@fs|@vite|node_modules|__oriel)\//;
const texts = new Map<string, Promise<string>>();
const scripts = new Set<string>();
/** By a function's text, until another script arrives. */
const places = new Map<string, string | undefined>();

// The browser's own list stops at 250 entries, and the app may clear it.
if (hasDom)
  new PerformanceObserver((list) => list.getEntries().forEach(noteScript)).observe({
    type: 'resource',
    // In a person's tab, the app's scripts may arrive before the probe.
    buffered: true,
  });

function noteScript({ name }: PerformanceEntry): void {
  if (!/\.[cm]?[jt]s(\?|$)/.test(name) || !isOwn(name) || scripts.has(name) || scripts.size >= 2000) return;
  scripts.add(name);
  places.clear();
}

const isOwn = (url: string): boolean =>
  hasDom && url.startsWith(`${location.origin}/`) && !DEPENDENCY.test(url);

/** The page fetches, since its scripts may be behind its login. */
async function download(url: string): Promise<string> {
  try {
    const response = await nativeFetch(url);
    return response.ok ? await response.text() : '';
  } catch {
    return '';
  }
}

function textOf(url: string): Promise<string> {
  const text = texts.get(url) ?? download(url);
  texts.set(url, text);
  return text;
}

export const textOfCode = (code: unknown): string | undefined =>
  typeof code === 'function' ? Function.prototype.toString.call(code) : undefined;

/** The frame at which a function or class is written, for `$at`; nothing if its text is not unique. */
export const frameOf = (code: unknown): Promise<string | undefined> => frameOfText(textOfCode(code));

export async function frameOfText(wanted: string | undefined): Promise<string | undefined> {
  if (!wanted) return undefined;
  if (!places.has(wanted)) places.set(wanted, await search(wanted));
  return places.get(wanted);
}

async function search(wanted: string): Promise<string | undefined> {
  const frames: string[] = [];
  for (const url of [...scripts]) {
    const text = await textOf(url);
    const at = text.indexOf(wanted);
    if (at < 0) continue;
    if (text.includes(wanted, at + 1)) return undefined;
    const lines = text.slice(0, at).split('\n');
    frames.push(`at ${url}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`);
  }
  return frames.length === 1 ? frames[0] : undefined;
}

/** Each of the app's own scripts, as its URL and its text. */
export const scriptTexts = (): Promise<string[][]> =>
  Promise.all([...scripts].map(async (url) => [url, await textOf(url)]));

// Angular's own frames would use up V8's ten before any of the app's.
Object.assign(Error, { stackTraceLimit: 40 });

export const stackHere = (): string => new Error().stack ?? '';

question(
  'sourceMap',
  async ({ url }: { url: string }) => {
    const text = isOwn(url) ? await textOf(url) : '';
    const at = text.lastIndexOf('//# sourceMappingURL=');
    const [link] = at < 0 ? [] : text.slice(at + '//# sourceMappingURL='.length).split(/\s/, 1);
    if (!link) return null;
    if (link.startsWith('data:')) return link;
    const { href } = new URL(link, url);
    return isOwn(href) ? download(href) : null;
  },
  { isCode: true },
);
