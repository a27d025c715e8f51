// Pipes on the page and, while recording, their calls.

import { frameOf } from '../../core/code.ts';
import { question } from '../../core/questions.ts';
import { fieldsOf, isObject, nameOf, now, own, type Private, quietly } from '../../core/safe.ts';
import { isSecretName, MASK } from '../../core/secrets.ts';
import { kept } from '../../core/settings.ts';
import { describe, errorText, unwrap } from '../../core/values.ts';
import { type Instance, instances, labelOf, placeOf, TVIEW } from '../../core/views.ts';
import { eachDirective } from './destroyed.ts';
import { registry, round } from './hooks.ts';
import { isSameList, shapeOf } from './shapes.ts';

interface Calls {
  calls: number;
  ms: number;
  errors: number;
  lastError?: string;
  newest?: WeakRef<object>;
}

interface LastCall {
  args: unknown[];
  output: unknown;
  argsShape?: unknown[];
  outputShape: unknown[];
  /** Calls in a row that gave the same result as the one before, and that had a new first argument. */
  equalRun: number;
  switchRun: number;
}

const SHOWN = { depth: 2, limit: 10, text: 200 };
const totals = new Map<Private, Calls>();
const restores: (() => void)[] = [];
let lastCalls = new WeakMap<object, LastCall>();

function noteCall(def: Private, pipe: object, args: unknown[], output: unknown): void {
  const last = lastCalls.get(pipe);
  const outputShape = shapeOf(output);
  lastCalls.set(pipe, {
    args,
    output,
    outputShape,
    argsShape: def.pure ? shapeOf(args) : undefined,
    equalRun: last && isSameList(outputShape, last.outputShape) ? last.equalRun + 1 : 0,
    switchRun: last?.args[0] && args[0] !== last.args[0] ? last.switchRun + 1 : 0,
  });
}

function patch(def: Private): void {
  const { prototype } = def.type;
  if (totals.has(def) || !prototype.transform) return;
  const total: Calls = { calls: 0, ms: 0, errors: 0 };
  const [real, isOwn] = [prototype.transform, Object.hasOwn(prototype, 'transform')];
  let isRunning = false;
  totals.set(def, total);
  prototype.transform = function (...args: unknown[]) {
    // `async` calls itself, and a pipe may extend another.
    if (isRunning || this?.constructor !== def.type) return real.apply(this, args);
    isRunning = true;
    const start = now();
    let output: unknown;
    try {
      output = real.apply(this, args);
      return output;
    } catch (error) {
      total.errors++;
      total.lastError = quietly(() => (error instanceof Error ? errorText(error) : String(error)));
      throw error;
    } finally {
      isRunning = false;
      total.calls++;
      total.ms += now() - start;
      quietly(() => {
        if (total.newest?.deref() !== this) total.newest = new WeakRef(this);
        noteCall(def, this, args, output);
      });
    }
  };
  restores.push(() => (isOwn ? Object.assign(prototype, { transform: real }) : delete prototype.transform));
}

/** Also those of the components in it, whose own views come later. */
function patchPipesOf(view: Private): void {
  view[TVIEW].pipeRegistry?.forEach(patch);
  eachDirective(view, (def) => def.tView?.pipeRegistry?.forEach(patch));
}
if (kept.pipes) registry.onAdded.add(patchPipesOf);

question('recordPipes', ({ action }) => {
  const views: Private[] = [];
  instances((view) => views.push(view));
  for (const restore of restores.splice(0).reverse()) restore();
  kept.pipes = action === 'start';
  registry.onAdded[kept.pipes ? 'add' : 'delete'](patchPipesOf);
  if (kept.pipes) {
    totals.clear();
    lastCalls = new WeakMap();
    for (const view of views) view[TVIEW].pipeRegistry?.forEach(patch);
  }
  return { recording: kept.pipes };
});

/** One row for each component class that uses the pipe. */
function usesOf(found: [pipe: object, owner: Instance][]) {
  const rows = new Map<Private, Private>();
  const sources = new Map<Instance, Set<unknown>>();
  for (const [pipe, owner] of found) {
    const blank = { instances: 0, stale: 0, duplicates: 0, equalRun: 0, switchRun: 0 };
    const row = rows.get(owner.def) ?? { component: labelOf(owner), ...placeOf(owner), ...blank };
    rows.set(owner.def, row);
    row.instances++;
    // What an `async` pipe is subscribed to.
    const source = own(pipe, '_subscription') && own(pipe, '_obj');
    if (source && sources.get(owner)?.has(source)) row.duplicates++;
    if (source) sources.set(owner, (sources.get(owner) ?? new Set()).add(source));
    const last = lastCalls.get(pipe);
    if (!last) continue;
    if (kept.pipes && last.argsShape && !isSameList(last.argsShape, shapeOf(last.args))) row.stale++;
    row.equalRun = Math.max(row.equalRun, last.equalRun);
    row.switchRun = Math.max(row.switchRun, last.switchRun);
  }
  return [...rows.values()];
}

/** Whether a field has it under a secret name, or a field of a field does. */
const hides = (holder: unknown, value: unknown, depth = 1): boolean =>
  isObject(holder) &&
  fieldsOf(holder).some(([name, it]) =>
    unwrap(it) === value ? isSecretName(name.replace('$', '')) : depth && hides(unwrap(it), value, 0),
  );

/** A pipe's input has lost its name, and what it makes of a secret is one too. */
function shown({ args, output }: LastCall, owner?: Instance) {
  const input = args.map((it) => (it && hides(owner?.instance, it) ? MASK : describe(it, SHOWN)));
  return { input, output: input.includes(MASK) ? MASK : describe(output, SHOWN) };
}

question('pipes', async ({ name }) => {
  const found = new Map<Private, [object, Instance][]>();
  for (const [def, { calls }] of totals) if (calls) found.set(def, []);
  instances((view, owner) => {
    const { data, bindingStartIndex, pipeRegistry } = view[TVIEW];
    for (let at = 0; owner && pipeRegistry && at < bindingStartIndex; at++) {
      const def = data[at];
      if (def?.pure === undefined || !isObject(view[at])) continue;
      if (!found.has(def)) found.set(def, []);
      found.get(def)?.push([view[at], owner]);
    }
  });
  const wanted = [...found].filter(([def]) => !name || [def.name, nameOf(def.type)].includes(name));
  const pipes = wanted.map(async ([def, uses]) => {
    const { newest, ms, ...counts } = totals.get(def) ?? {};
    // Only a pipe that is on the page has an owner to tell what is secret.
    const [pipe = def, owner] = uses.find(([it]) => it === newest?.deref()) ?? uses[0] ?? [];
    const last = lastCalls.get(pipe);
    return {
      name: def.name,
      pure: def.pure,
      instances: uses.length,
      ...counts,
      ms: ms && round(ms),
      last: last && shown(last, owner),
      uses: usesOf(uses),
      $at: totals.get(def)?.calls ? await frameOf(def.type) : undefined,
    };
  });
  return { recording: Boolean(kept.pipes), pipes: await Promise.all(pipes) };
});
