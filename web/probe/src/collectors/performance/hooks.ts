// What the performance collectors listen to: the profiler, and views as they come and go.

import { APPLICATION, onService } from '../../core/boot.ts';
import { has, nameOf, own, type Private, spy } from '../../core/safe.ts';
import { isView, sourceOf } from '../../core/views.ts';

export const round = (ms: number): number => Math.round(ms * 100) / 100;
export const NEEDS_PROFILER = '$noProfiler';

export const defOf = (instance: unknown): Private => {
  const type = instance && own(Object.getPrototypeOf(instance), 'constructor');
  return own(type, '\u0275cmp') ?? own(type, '\u0275dir');
};

/** A component's or directive's class, which may have no instance on the page any more. */
export function kindOf(def: Private): { name: string; at?: string; $selector?: string } {
  const [at, tag] = [sourceOf(def), def.selectors[0]?.[0]];
  const isMinified = !(globalThis as Private).ngDevMode && tag;
  return isMinified
    ? { name: tag, $selector: tag }
    : { name: def.debugInfo?.className ?? nameOf(def.type), at };
}

type Profiler = (event: number, target: Private, code: Private) => void;
const profilers = new Set<Profiler>();
let uninstall: (() => void) | undefined;

function profile(event: number, target: unknown, code: unknown): void {
  try {
    for (const profiler of profilers) profiler(event, target, code);
  } catch {}
}

/** Angular calls no profiler while nothing records. */
function install(): void {
  const setProfiler = (globalThis as Private).ng?.['\u0275setProfiler'];
  if (profilers.size) {
    // Up to 19 there is one slot, and nothing is returned.
    if (setProfiler) uninstall ??= setProfiler(profile) ?? (() => setProfiler(null));
  } else {
    uninstall?.();
    uninstall = undefined;
  }
}

export function useProfiler(profiler: Profiler, isOn: boolean): void {
  profilers[isOn ? 'add' : 'delete'](profiler);
  install();
}

/** Angular's own table of the views that exist, by id. */
export const registry = {
  views: undefined as Map<number, Private> | undefined,
  /** Called again after each directive in the view is constructed. */
  onAdded: new Set<(view: Private, id: number) => void>(),
  onDestroyed: (_view: Private): void => {},
};

function watchViews(views: Map<number, Private>): void {
  registry.views = views;
  const { set } = Map.prototype;
  views.set = (id, view) => {
    try {
      for (const hook of registry.onAdded) hook(view, id);
    } catch {}
    return set.call(views, id, view);
  };
  spy(views, 'delete', ([id]) => views.has(id) && registry.onDestroyed(views.get(id)));
}

/** The table is private, but it is the first `Map` in which a view is stored under a number. */
function findViews(): void {
  const { set } = Map.prototype;
  function watching(this: Map<number, Private>, key: number, value: Private): Map<number, Private> {
    if (registry.views || typeof key !== 'number' || !isView(value) || !has(value[1], 'bindingStartIndex'))
      return set.call(this, key, value);
    if (Map.prototype.set === watching) Map.prototype.set = set;
    watchViews(this);
    return this.set(key, value);
  }
  Map.prototype.set = watching;
}

onService(APPLICATION, () => {
  if (!registry.views) findViews();
  install();
});
