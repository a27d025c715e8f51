// Where code is in the page's scripts. Oriel maps a `$at` or `$stack` in any answer back to source.

import { question } from './questions.ts';
import { nativeFetch } from './safe.ts';
import { isOwn, ownScripts } from './scripts.ts';
import { textOfCode } from './stack.ts';

const texts = new Map<string, Promise<string>>();
/** By a function's text, until another script arrives. */
const places = new Map<string, string | undefined>();
let searchedCount = 0;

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

/** The frame at which a function or class is written, for `$at`; nothing if its text is not unique. */
export const frameOf = (code: unknown): Promise<string | undefined> => frameOfText(textOfCode(code));

export async function frameOfText(wanted: string | undefined): Promise<string | undefined> {
  if (!wanted) return undefined;
  if (searchedCount !== ownScripts().size) places.clear();
  searchedCount = ownScripts().size;
  if (!places.has(wanted)) places.set(wanted, await search(wanted));
  return places.get(wanted);
}

async function search(wanted: string): Promise<string | undefined> {
  const frames: string[] = [];
  for (const url of [...ownScripts()]) {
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
  Promise.all([...ownScripts()].map(async (url) => [url, await textOf(url)]));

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
