// Marked secrets, and a search of every way out. Commands and tools come from the binary itself, so a new one is
// searched without being listed here.

import assert from 'node:assert/strict';
import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** A secret that may be stored, and is never shown. It has no shape by which it could be known. */
export const secret = (place) => `tulip7${place}`;
/** One that is not even stored. */
export const credential = (place) => `tulip8${place}`;

/** The marks in a text: as they are, in base64 at any alignment, in hex, or with each byte escaped. */
export function marksIn(text, marks = ['tulip7', 'tulip8']) {
  const spellings = marks.flatMap((mark) => {
    const hex = Buffer.from(mark).toString('hex');
    const base64 = ['', '.', '..'].map((pad) => btoa(pad + mark).slice(pad ? pad.length + 1 : 0, 8));
    return [mark, hex, hex.replace(/../g, '%$&'), hex.replace(/../g, '\\\\+u00$&'), ...base64];
  });
  return [...new Set(text.match(new RegExp(`(?:${spellings.join('|')})\\w{0,24}`, 'g')))];
}

/** Collects what came out, by the way that it took. */
export class Findings {
  ways = 0;
  #leaks = [];

  search(way, output, marks) {
    const text = typeof output === 'string' ? output : JSON.stringify(output ?? null);
    this.ways++;
    for (const mark of marksIn(text, marks)) {
      const at = text.indexOf(mark);
      this.#leaks.push(`${way}: ${text.slice(Math.max(0, at - 60), at + mark.length)}`);
    }
  }

  searchFiles(folder, marks) {
    for (const name of globSync('**', { cwd: folder })) {
      const file = join(folder, name);
      if (statSync(file, { throwIfNoEntry: false })?.isFile())
        this.search(file, readFileSync(file, 'latin1'), marks);
    }
  }

  assertNone() {
    assert.equal(this.#leaks.length, 0, `\n${this.#leaks.join('\n')}`);
  }
}

/** Every list that takes one item from each of these. */
const combinations = (lists) =>
  lists.reduce((all, list) => all.flatMap((start) => list.map((item) => [...start, item])), [[]]);

/**
 * The argument lists of each wanted command in `oriel --help`: plain, with each switch but
 * `--reveal`, and with each value of a choice. `operands` has the values for a command's name or else for each
 * placeholder in its usage. A file that a command can write goes into `folder`.
 */
export async function commandLines(box, { operands, isWanted, folder }) {
  const names = [...(await box.text('--help')).matchAll(/^ {2}([a-z][\w-]+) {2,}/gm)].map(([, name]) => name);
  const linesOf = async (name) => {
    const help = await box.text(name, '-h');
    const valuesOf = (placeholder) => operands[placeholder] ?? assert.fail(`${name} needs ${placeholder}`);
    const placeholders = () => /Usage: \S+ \S+(.*)/.exec(help)[1].match(/(?<=[<[])(?!OPTIONS)[A-Z|]+/g) ?? [];
    const starts = operands[name] ?? combinations(placeholders().map(valuesOf));
    const options = help.split(/^ +(?:-\w, )?(?=--[a-z-]+(?: [<[]\S+| {2}|$))/m).flatMap((option) => {
      const [, flag, value] = /^(--[a-z-]+)(?: ([<[]\S+))?/.exec(option) ?? [];
      if (!flag || /^--(reveal|help|follow)$/.test(flag)) return [];
      if (!value) return [[flag]];
      if (/^--(out|output|junit)$/.test(flag))
        return [[flag, join(folder, name + (/\.\w+/.exec(value) ?? ''))]];
      const choices = /^--(format|mode)$/.test(flag) && /possible\s+values:([^\]]+)/.exec(option)[1];
      return choices ? choices.match(/[\w-]+/g).map((choice) => [flag, choice]) : [];
    });
    return starts.flatMap((start) => [[], ...options].map((option) => [name, ...option, ...start]));
  };
  return (await Promise.all(names.filter(isWanted).map(linesOf))).flat();
}

/**
 * Arguments for a tool: what it requires, and then that with each switch, each choice and each of `values`. Those
 * are looked up as `TOOL.NAME`, and then as `NAME`.
 */
export function argumentsOf({ name: tool, inputSchema: { properties = {}, required = [] } }, values) {
  const valuesOf = (name) =>
    values[`${tool}.${name}`] ??
    properties[name].enum ??
    (properties[name].type === 'boolean' ? [true] : values[name]);
  const needed = required.map((name) =>
    (valuesOf(name) ?? assert.fail(`${tool} needs ${name}`)).map((value) => [name, value]),
  );
  const optional = Object.keys(properties)
    .filter((name) => !required.includes(name))
    .flatMap((name) => (valuesOf(name) ?? []).map((value) => ({ [name]: value })));
  return combinations(needed).flatMap((pairs) =>
    [{}, ...optional].map((more) => ({ ...Object.fromEntries(pairs), ...more })),
  );
}

/** Reads every resource and prompt of an MCP client. A template's variable gets `id`. */
export async function searchResources(findings, sdk, id) {
  const { resources } = await sdk.listResources();
  const { resourceTemplates } = await sdk.listResourceTemplates();
  const filled = resourceTemplates.map(({ uriTemplate }) => uriTemplate.replace(/{\w+}/g, id));
  for (const uri of [...resources.map(({ uri }) => uri), ...filled]) {
    findings.search(uri, await sdk.readResource({ uri }).catch(String));
  }
  for (const { name } of (await sdk.listPrompts()).prompts) {
    findings.search(name, await sdk.getPrompt({ name }).catch(String));
  }
}
