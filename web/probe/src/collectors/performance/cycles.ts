// A recording of change detection, which keeps every cycle with its components.

import { angular, isDevelopment } from '../../core/boot.ts';
import { frameOfText } from '../../core/code.ts';
import { Log, track } from '../../core/log.ts';
import { question } from '../../core/questions.ts';
import { around, isObject, now, type Private, quietly, soon } from '../../core/safe.ts';
import { kept, settings } from '../../core/settings.ts';
import { stackHere, textOfCode } from '../../core/stack.ts';
import { idOf, requireApp } from '../../core/views.ts';
import { type Cause, causes, isTickUnasked, noteListener } from './causes.ts';
import { compare, type InputFault } from './changes.ts';
import { type Frame, Frames, LISTENER, TICK, UPDATE } from './frames.ts';
import { defOf, kindOf, NEEDS_PROFILER, round, useProfiler } from './hooks.ts';
import { type Cycle, noteCycle, recording, slowCycles } from './ticks.ts';

/** Of a cycle, the longest are kept. Those around a frame are at least as long, so they still form a tree. */
const MAX_FRAMES = 300;
const MAX_SITES = 300;
const MAX_FLASHED = 200;
const DEV_CHECK = -1;
const FLASH = [{ outline: '2px solid orange' }, { outline: '2px solid transparent' }];

interface Tally {
  count: number;
  ms: number;
  maxMs: number;
}

const newTotals = () => ({
  cycles: { count: 0, ms: 0, maxMs: 0 },
  slow: 0,
  droppedSites: 0,
  kinds: new Map<Private, ReturnType<typeof newKind>>(),
  causes: new Map<string, Cause & Tally & { idle: number }>(),
  callbacks: new Map<string, Tally & { name: string; kind: string; text?: string }>(),
});
const newKind = () => ({
  checks: 0,
  changed: 0,
  selfMs: 0,
  /** Changes that only zone.js brought to the screen. */
  zoneOnly: 0,
  inputs: {} as Record<string, Partial<Record<InputFault, number>>>,
});

const cycles = new Log<Cycle>('changeDetection', 'cdCycles');
let totals = newTotals();
cycles.onClear = () => {
  totals = newTotals();
};
let isNested = false;
let isDevCheck = false;
let stopAngularProfiling: (() => void) | undefined;
/** `local` is for a check outside any tick. */
let open: { frames: Frames; isUnasked?: boolean; local?: { start: number; stack: string } } | undefined;
const listeners: number[] = [];

function entryOf<K, V>(table: Map<K, V>, key: K, first: V): V {
  const known = table.get(key);
  if (known) return known;
  if (table.size < MAX_SITES) table.set(key, first);
  else totals.droppedSites++;
  return first;
}

function kindTotals(def: Private) {
  if (!totals.kinds.has(def)) totals.kinds.set(def, newKind());
  return totals.kinds.get(def) as ReturnType<typeof newKind>;
}

function count(tally: Tally, ms: number): void {
  tally.count++;
  tally.ms += ms;
  tally.maxMs = Math.max(tally.maxMs, ms);
}

function countCallback(name: string, kind: string, ms: number, code?: unknown): void {
  const key = `${name}.${kind}${(code as Private)?.name}`;
  const first = totals.callbacks.get(key) ?? {
    name,
    kind,
    text: textOfCode(code),
    count: 0,
    ms: 0,
    maxMs: 0,
  };
  count(entryOf(totals.callbacks, key, first), ms);
}

const nameOfFrame = ({ target, kind }: Frame): string => (defOf(target) ? kindOf(defOf(target)).name : kind);

function profile(event: number, target: Private, code: Private): void {
  if (isDevCheck) return;
  if (event === TICK) isNested = true;
  else if (event === LISTENER) {
    if (!open) noteListener(code);
    listeners.push(now());
  } else if (event === LISTENER + 1 && listeners.length) {
    // In a block, the target is the block's context, and the compiler's name for the function has the class.
    const name = defOf(target) ? kindOf(defOf(target)).name : (/[^_]+/.exec(code?.name)?.[0] ?? '');
    countCallback(name, 'listener', now() - (listeners.pop() ?? 0), code);
  } else if (event === UPDATE && !open) {
    const begun = { frames: new Frames(isNested), local: { stack: stackHere(), start: now() } };
    open = begun;
    soon(() => open === begun && quietly(closeLocal));
  }
  open?.frames.take(event, target, code);
}

function closeLocal(): void {
  if (!open?.local) return;
  const { start, stack } = open.local;
  // No event says where a check outside a tick ends.
  const last = open.frames.done.at(-1);
  const cause = 'detectChanges()';
  close(noteCycle(cause, start, last ? last.start + last.ms - start : 0), { cause, stack });
}

function close(cycle: Cycle, cause: Cause): void {
  if (!open) return;
  const { frames, isUnasked } = open;
  const { start, ms } = cycle;
  open = undefined;
  if (isDevelopment()) {
    Object.assign(cycle, countFrames(frames.done, isUnasked), keptFrames(frames.done, start));
    if (kept.cycles?.track) for (const it of frames.done) stamp(nameOfFrame(it), it.start, it.ms);
  }
  if (kept.cycles?.track) stamp(cycle.cause, start, ms);
  const key = cause.cause + (cause.text ?? cause.stack?.split('\n', 14).join());
  const site = entryOf(totals.causes, key, { ...cause, count: 0, ms: 0, maxMs: 0, idle: 0 });
  count(site, ms);
  count(totals.cycles, ms);
  if (cycle.changed === 0) site.idle++;
  if (ms >= settings.limits.cdSlowMs) totals.slow++;
  cycles.add(cycle);
}

const stamp = (name: string, start: number, ms: number): void =>
  (console as Private).timeStamp(name, start, start + ms, 'Change detection', 'Oriel');

function countFrames(frames: Frame[], isUnasked = false) {
  const checked = new Set<object>();
  for (const frame of frames) {
    const { kind, target, ms } = frame;
    const def = defOf(target);
    if (def) kindTotals(def).selfMs += ms - frame.innerMs;
    if (frame.isCheck && def) checked.add(target);
    if (kind === 'afterRender' || (def && kind.startsWith('ng')))
      countCallback(nameOfFrame(frame), kind, ms, def?.type.prototype[kind]);
  }
  const outcomes = compare(checked, ({ def }, name, fault) => {
    const { inputs } = kindTotals(def);
    inputs[name] = { ...inputs[name], [fault]: (inputs[name]?.[fault] ?? 0) + 1 };
  });
  let [changed, flashed] = [0, 0];
  for (const [it, hasChanged] of outcomes) {
    const kind = kindTotals(it.def);
    kind.checks++;
    if (kept.cycles?.flash && flashed++ < MAX_FLASHED) it.element.animate(FLASH, 500);
    if (!hasChanged) continue;
    changed++;
    kind.changed++;
    const mayBeFromInput = it.parent && outcomes.get(it.parent) && Object.keys(it.def.inputs).length;
    if (isUnasked && !mayBeFromInput) kind.zoneOnly++;
  }
  return { checked: outcomes.size, changed };
}

function keptFrames(all: Frame[], start: number): Partial<Cycle> {
  // Reversed, a frame comes before those inside it, and the stable sort keeps that order among equals.
  const longest = new Set(
    all
      .toReversed()
      .sort((a, b) => round(b.ms) - round(a.ms))
      .slice(0, MAX_FRAMES),
  );
  return {
    frames: all
      .filter((it) => longest.has(it))
      .map((it) => [
        nameOfFrame(it),
        it.kind,
        isObject(it.target) && defOf(it.target) ? idOf(it.target) : undefined,
        it.depth,
        round(it.start - start),
        round(it.ms),
        round(it.ms - it.innerMs),
      ]),
    omittedFrames: all.length - longest.size || undefined,
  };
}

const watched = new WeakSet<object>();

/** A development build checks everything a second time, which is one frame here and no component's cost. */
function watchDevCheck(root: object): void {
  const prototype = Object.getPrototypeOf(root);
  if (watched.has(prototype) || !isDevelopment()) return;
  watched.add(prototype);
  const set = (isOn: boolean) => () => {
    isDevCheck = isOn;
    open?.frames[isOn ? 'begin' : 'end'](DEV_CHECK, 'devCheck');
  };
  around(prototype, 'checkNoChanges', set(true), set(false));
}

function beginTick(app: Private): void {
  closeLocal();
  app._views.forEach(watchDevCheck);
  if (kept.cycles.angularProfiling) stopAngularProfiling ??= (globalThis as Private).ng?.enableProfiling?.();
  open = { frames: new Frames(isNested), isUnasked: isTickUnasked(app) };
}

function applySwitch(): void {
  causes.isTraced = Boolean(kept.cycles?.isOn);
  useProfiler(profile, causes.isTraced);
  recording.begin = causes.isTraced ? beginTick : undefined;
  recording.end = causes.isTraced ? close : undefined;
  if (causes.isTraced) compare();
  else {
    stopAngularProfiling?.();
    stopAngularProfiling = undefined;
  }
}
if (kept.cycles) applySwitch();

question('recordCycles', ({ record, ...options }) => {
  requireApp();
  if (options.angularProfiling && !(globalThis as Private).ng?.enableProfiling)
    throw new Error('$noProfiling');
  const wasOn = kept.cycles?.isOn;
  if (record === 'clear' || (record === 'start' && !wasOn)) cycles.clear();
  // An option alone needs a recording to act on.
  const isOn = record === 'start' || (record !== 'stop' && (wasOn || Object.values(options).includes(true)));
  kept.cycles = isOn ? { ...kept.cycles, ...options, isOn } : undefined;
  if (isOn !== Boolean(wasOn)) applySwitch();
  return { ...state(), ...kept.cycles, isOn: undefined };
});

const state = () => ({
  recording: Boolean(kept.cycles),
  zoneless: !angular.zone?._inner,
  cycles: totals.cycles.count,
  note: !isDevelopment() ? NEEDS_PROFILER : totals.cycles.count && !isNested ? '$flat' : undefined,
});

async function placed<T extends { stack?: string; text?: string }>(sites: Iterable<T>) {
  const rows = [];
  for (const { stack, text, ...rest } of sites)
    rows.push({ ...rest, $at: (await frameOfText(text)) ?? stack });
  return rows;
}

question('cycles', async ({ framesOf }) => {
  requireApp();
  const log = cycles.entries.length || kept.cycles ? cycles : slowCycles;
  const row = ({ frames, position: _, ...cycle }: Cycle & { position: number }) => ({
    ...cycle,
    time: cycle.began,
    frames: framesOf === 'all' || framesOf === cycle.id ? frames : undefined,
  });
  const isOnlySlow = (it: Cycle) => it.id === framesOf && !log.entries.some(({ id }) => id === framesOf);
  return {
    ...state(),
    ms: totals.cycles.ms,
    slow: totals.slow,
    slowMs: settings.limits.cdSlowMs,
    dropped: log.dropped,
    droppedSites: totals.droppedSites,
    kinds: [...totals.kinds].map(([def, kind]) => ({
      ...kindOf(def),
      strategy: def.template && (def.onPush ? 'OnPush' : 'Default'),
      ...kind,
    })),
    causes: await placed(totals.causes.values()),
    callbacks: await placed(totals.callbacks.values()),
    log: [...slowCycles.entries.filter(isOnlySlow), ...log.entries].map(row),
  };
});

track('cycle', slowCycles, ({ id, cause, began, ms }) => ({
  what: `slow change detection, after ${cause}`,
  time: began,
  ms,
  id,
}));
