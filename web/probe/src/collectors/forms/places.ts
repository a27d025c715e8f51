// Where a form, a field, a rule and an element are written. Angular keeps none of it, so it is looked up in the
// text of the class and of the template. Each result is a list of frames for `$at`, the most exact first.

import { isDevelopment } from '../../core/boot.ts';
import { frameOf, scriptTexts } from '../../core/code.ts';
import { beforeQuestions } from '../../core/questions.ts';
import type { Private } from '../../core/safe.ts';
import { type Instance, TVIEW } from '../../core/views.ts';
import type { Field, Form } from './model.ts';

const frames = new Map<unknown, Promise<string | undefined>>();
beforeQuestions.push(() => frames.clear());

export const textOf = (code: unknown): string =>
  typeof code === 'function' ? Function.prototype.toString.call(code) : '';
export const literal = (text = ''): string => text.replace(/\W/g, '\\$&');
/** Without the template, in which any name may recur. */
const membersOf = ({ holder }: Form): string => textOf(holder).split(/(\\u0275|\u0275)fac\b/, 1)[0] ?? '';
export const firstOf = async (...found: Private[]): Promise<string> =>
  (await Promise.all(found)).filter(Boolean).join('\n');

/** Each search reads all of the app's scripts, so a question makes it once. */
function searched(
  key: unknown,
  search: () => Promise<string | undefined>,
): Promise<string | undefined> | undefined {
  if (isDevelopment() && !frames.has(key)) frames.set(key, search());
  return frames.get(key);
}

/** The frame at an offset in a text that starts at `start`. */
function further(start: string | undefined, text: string, offset: number): string | undefined {
  const lines = text.slice(0, offset).split('\n');
  const width = lines.at(-1)?.length ?? 0;
  return start?.replace(
    /(\d+):(\d+)$/,
    (_, line, column) => `${+line + lines.length - 1}:${width + (lines.length > 1 ? 1 : +column)}`,
  );
}

/** The one match in the app's scripts, if there is just one. Those without the `word` are passed over quickly. */
export const anywhere = (pattern: string, word: string) =>
  searched(pattern, async () => {
    const found = (await scriptTexts()).flatMap(([url, text = '']) =>
      [...(text.includes(word) ? text.matchAll(new RegExp(pattern, 'g')) : [])].map(
        ({ index }) =>
          () =>
            further(`at ${url}:1:1`, text, index),
      ),
    );
    return found.length === 1 ? found[0]?.() : undefined;
  });

export async function frameIn(code: unknown, offset: number): Promise<string | undefined> {
  const text = textOf(code);
  return offset < 0 ? undefined : further(await searched(text, () => frameOf(code)), text, offset);
}

/** The least nested match in the expression that starts at `from`. */
function matchIn(text: string, from: number, pattern: string): number {
  const sticky = new RegExp(pattern, 'y');
  let [best, bestDepth, depth] = [-1, Infinity, 0];
  for (let at = from + 1; from >= 0 && at < text.length && depth >= 0; at++) {
    const character = text.charAt(at);
    if (!depth && ',;'.includes(character)) break;
    sticky.lastIndex = at;
    if (depth < bestDepth && sticky.test(text)) [best, bestDepth] = [at, depth];
    depth += Number('([{'.includes(character)) - Number(')]}'.includes(character));
  }
  return best;
}

const keyPattern = (key: string): string => `(?<![\\w$])${literal(key)}["']?:`;
const controlPattern = (key: string): string =>
  `${keyPattern(key)} (\\[[^\\]]|new \\w*Form|[\\w.]+\\.(control|group|array)\\()|((add|set)Control\\(\\s*|\\bkey: )["']${literal(key)}["']`;

function offsetOf(form: Form, field?: Field): number {
  const text = membersOf(form);
  if (!field?.parent) return form.property ? text.search(`(?<![\\w$])${literal(form.property)} = `) : -1;
  const outer = offsetOf(form, field.parent);
  if (/^\d+$/.test(field.key)) return outer;
  const inner = matchIn(text, outer, keyPattern(field.key));
  return inner < 0 ? text.search(controlPattern(field.key)) : inner;
}

/** The schema's call for a field: one that `callee` matches, by the field's path or else by its name. */
function schemaCall(form: Form, { path }: Field, callee: string): Promise<string> {
  const steps =
    path
      .split(/(?:^|\.)\d+\b/)
      .at(-1)
      ?.split('.')
      .filter(Boolean) ?? [];
  const text = membersOf(form);
  const patterns = [steps, ...(steps.length > 1 ? [steps.slice(-1)] : [])].map(
    (names) => `\\b${callee}\\d*\\(\\s*[\\w$]+${names.map((it) => `\\.${literal(it)}`).join('')}[,)]`,
  );
  return firstOf(
    ...patterns.map((it) => frameIn(form.holder, matchIn(text, offsetOf(form), it))),
    ...(steps.length ? patterns.map((it) => anywhere(it, `.${steps.at(-1)}`)) : []),
  );
}

export async function templateAt(it?: Instance): Promise<string | undefined> {
  if (!it) return undefined;
  const { template, data } = it.hostView[TVIEW];
  const { element, tNode } = it;
  const call = new RegExp(
    `(\\))?\\(${tNode.index - data.findIndex(Boolean)}, ["']${literal(element.localName)}["'](?:[^)]*(\\)\\())?`,
  );
  const [found, before, after] = call.exec(textOf(template)) ?? [];
  const frame = await frameIn(template, found ? textOf(template).search(call) : -1);
  if (!before && !after) return frame;
  // A chain of elements is mapped to just one of them.
  const name = ['formControlName', 'name'].find(
    (attribute) => element.hasAttribute(attribute) && tNode.attrs?.includes(element.getAttribute(attribute)),
  );
  const text = name ? `${name}="${element.getAttribute(name)}"` : `<${element.localName}`;
  return frame && `at near ${text} (${frame.slice(3)})`;
}

export const formAt = (form: Form): Promise<string> =>
  firstOf(frameIn(form.holder, offsetOf(form)), templateAt([...form.directives.values()][0]?.[0]));

export function fieldAtSource(form: Form, field: Field): Promise<string> {
  const element = templateAt(form.directives.get(field.node)?.[0]);
  if (!field.parent || form.kind === 'template-driven') return firstOf(field.parent && element, formAt(form));
  if (form.kind === 'signal') return firstOf(schemaCall(form, field, '\\w+'), element, formAt(form));
  const offset = offsetOf(form, field);
  const definition =
    offset < 0 ? anywhere(controlPattern(field.key), field.key) : frameIn(form.holder, offset);
  return firstOf(definition, element, formAt(form));
}

/** Where a field is given the validator or the rule that `name` matches. */
export function ruleAt(form: Form, field: Field, name: string): Promise<string | undefined> {
  if (form.kind === 'signal') return schemaCall(form, field, name);
  return frameIn(form.holder, matchIn(membersOf(form), offsetOf(form, field), `\\b${name}\\b`));
}

/** Where the class, or else one place in the app, makes an error of this kind. */
export function kindAt(form: Form, kind: string): Promise<string> {
  const pattern = `\\bkind: ["']${literal(kind)}["']`;
  const [text, all] = [membersOf(form), new RegExp(pattern, 'g')];
  return firstOf(
    text.match(all)?.length === 1 && frameIn(form.holder, text.search(all)),
    anywhere(pattern, kind),
  );
}
