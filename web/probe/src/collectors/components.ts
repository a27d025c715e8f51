// Components: the tree, one in detail, and writing a property.

import { angular, inZone, isDevelopment } from '../core/boot.ts';
import { hasDom } from '../core/dom.ts';
import { servicesHeldBy } from '../core/injectors.ts';
import { conditions, question, sections } from '../core/questions.ts';
import { classOf, fieldsOf, has, isObject, own, type Private, quietly } from '../core/safe.ts';
import { describe, describeAt, gettersOf, isResource, memberOf, nodeOf, stepsOf } from '../core/values.ts';
import {
  briefOf,
  components,
  editableAround,
  FLAGS,
  findComponent,
  type Instance,
  idOf,
  instances,
  isLibrarys,
  isView,
  labelOf,
  matching,
  PARENT,
  placeOf,
  selectorOf,
  TVIEW,
  tagOf,
} from '../core/views.ts';
import { routedPaths } from './router/outlets.ts';

const ENCAPSULATIONS = ['Emulated', undefined, 'None', 'ShadowDom', 'IsolatedShadowDom'];
const DIRTY = 1 << 6;
/** A longer outline has only the app's own components, unless asked for more. */
const SHORT_OUTLINE = 60;

/** crates/angular-live/src/notes.rs has the words of such notes. */
const productionNote = (): string | undefined => (isDevelopment() ? undefined : '$classNames');

export const hydrationOf = (element: Element): string | undefined =>
  own(element, '__ngDebugHydrationInfo__')?.status;

/** Projected content is created whether or not an `<ng-content>` shows it. */
const isOutside = ({ element }: Instance): boolean => hasDom && !element.isConnected;

/** One line for each element that hosts a component or directives. */
interface Row {
  host: Instance;
  directives: Instance[];
}

function rowsOf(all: Instance[]): Row[] {
  const rows: Row[] = [];
  for (const it of all) {
    const last = rows.at(-1);
    if (last?.host.element !== it.element) rows.push({ host: it, directives: it.view ? [] : [it] });
    else if (it.view) last.host = it;
    else last.directives.push(it);
  }
  return rows;
}

function lineOf({ host, directives }: Row, routes: Map<unknown, string | undefined>): string {
  const names = directives.map((it) => ` [${labelOf(it)}]`).join('');
  const route = routes.get(host.instance);
  const marks = [
    route && `route ${route}`,
    hydrationOf(host.element),
    isOutside(host) && 'not in the document',
  ]
    .filter(Boolean)
    .map((mark) => ` (${mark})`);
  const name = host.view && isDevelopment() ? `${labelOf(host)} ` : '';
  return `${name}<${tagOf(host)}> ${idOf(host.instance)}${names}${marks.join('')}`;
}

question('components', ({ filter, depth = Infinity, directiveHosts, libraries }) => {
  const all = instances();
  const routes = routedPaths();
  let rows = rowsOf(all).filter(({ host }) => host.view || directiveHosts !== false);
  const count = rows.length;
  if (!(libraries ?? (filter || directiveHosts || count <= SHORT_OUTLINE)))
    rows = rows.filter(({ host }) => !isLibrarys(host));
  const leftOut = count - rows.length || undefined;
  if (filter) {
    const wanted = filter.toLowerCase();
    const kept = new Set<Instance>();
    for (const row of rows.filter((it) => lineOf(it, routes).toLowerCase().includes(wanted))) {
      for (let at: Instance | undefined = row.host; at && !kept.has(at); at = at.parent) kept.add(at);
    }
    rows = rows.filter(({ host }) => kept.has(host));
  }
  const outline: string[] = [];
  const sources: Record<string, object> = {};
  let below = 0;
  const closeLine = () => {
    if (below) outline.push(`${outline.pop()} (+${below} below)`);
    below = 0;
  };
  const depthOf = ({ parent }: Instance): number =>
    parent ? depthOf(parent) + Number(!isLibrarys(parent)) : 0;
  for (const row of rows) {
    const level = leftOut ? depthOf(row.host) : row.host.depth;
    if (level >= depth) below++;
    else {
      closeLine();
      outline.push(' '.repeat(level) + lineOf(row, routes));
      if (row.host.view) sources[labelOf(row.host)] ??= placeOf(row.host);
    }
  }
  closeLine();
  const kinds = Object.entries(sources).map(([name, place]) => ({ name, ...place }));
  const note = leftOut ? '$leftOut' : productionNote();
  return { total: all.filter((it) => it.view).length, leftOut, note, kinds, outline };
});

/** Public names with their fields. A definition keeps a name, or an array that starts with it. */
const portsOf = (ports: Record<string, Private>): [string, string][] =>
  Object.entries(ports).map(([name, field]) => [name, Array.isArray(field) ? field[0] : field]);

function isListenedTo(output: unknown): boolean {
  return Boolean((own(output, 'observers') ?? own(output, 'listeners'))?.length);
}

/** A view's clean-up list has each DOM listener's event name, followed by its element's index. */
function listenersOf({ hostView, tNode }: Instance): string[] {
  const cleanup: unknown[] = hostView[TVIEW].cleanup ?? [];
  return [
    ...new Set(
      cleanup.filter((it, at): it is string => typeof it === 'string' && cleanup[at + 1] === tNode.index),
    ),
  ];
}

question('component', ({ component, path, depth = 1, limit = 30 }) => {
  const { found, others } = findComponent(component);
  const { def, instance } = found;
  const head = { ...briefOf(found), others };
  if (path) return { ...head, path, value: describeAt(instance, { path, depth, limit }) };
  const [inputs, outputs] = [portsOf(def.inputs), portsOf(def.outputs)];
  const services = servicesHeldBy(found);
  const shownElsewhere = new Set([...inputs, ...outputs].map(([, field]) => field));
  for (const { field } of services) shownElsewhere.add(field);
  const fields = Object.keys(instance).filter((key) => !key.startsWith('__ng') && !shownElsewhere.has(key));
  const show = (field: string) => {
    const value = quietly(() => ({ is: memberOf(instance, field) }));
    return value
      ? describe(value.is, { depth: depth - 1, limit })
      : field in instance
        ? '[accessor, not run]'
        : '[undefined]';
  };
  const hostPath: string[] = [];
  for (let at: Instance | undefined = found; at; at = at.parent) hostPath.unshift(tagOf(at));
  return {
    ...head,
    selector: selectorOf(found),
    changeDetection: found.view && (def.onPush ? 'OnPush' : 'Default'),
    encapsulation: found.view && ENCAPSULATIONS[def.encapsulation],
    hostPath: hostPath.join(' > '),
    inputs: Object.fromEntries(inputs.map(([name, field]) => [name, show(field)])),
    outputs: outputs.map(([name, field]) => ({
      name,
      listened: isListenedTo(own(instance, field)) || listenersOf(found).includes(name),
    })),
    properties: Object.fromEntries(fields.slice(0, limit).map((field) => [field, show(field)])),
    moreProperties: fields.length > limit ? fields.slice(limit) : undefined,
    signals: fieldsOf(instance).flatMap(([field, value]) => (nodeOf(value) ? [field] : [])),
    getters: gettersOf(instance),
    listeners: listenersOf(found),
    directives: instances()
      .filter((it) => it.element === found.element && it.instance !== instance)
      .map(briefOf),
    services,
    note: productionNote(),
  };
});

export const isPlainData = (value: unknown): boolean =>
  !isObject(value) || Array.isArray(value) || [Object, undefined].includes(classOf(value));

export function checkedSteps(property: string): string[] {
  const steps = stepsOf(property);
  if (!steps.length || steps.some((step) => ['__proto__', 'constructor', 'prototype'].includes(step))) {
    throw new Error(`$notSettable\t${property}`);
  }
  return steps;
}

/** Checks the component, through any OnPush views around it. */
export function render({ view, hostView }: Instance): void {
  for (let at = view ?? hostView; at; at = at[PARENT]) if (isView(at)) at[FLAGS] |= DIRTY;
  for (const { ref } of angular.apps) for (const root of [...ref._views]) root.detectChanges();
}

question('setProperty', ({ component, property, value }) => {
  const { found } = findComponent(component, { isWrite: true });
  const steps = checkedSteps(property);
  const last = steps.pop() as string;
  let holder = found.instance;
  for (const step of steps) {
    holder = memberOf(holder, step);
    if (nodeOf(holder)) throw new Error(`$isSignal\t${step}`);
  }
  if (holder instanceof Map || holder instanceof Set) throw new Error('$inCollection');
  let accessor: PropertyDescriptor | undefined;
  for (let at = holder; isObject(at) && !accessor; at = Object.getPrototypeOf(at)) {
    accessor = Object.getOwnPropertyDescriptor(at, last);
  }
  // A declared input that was never given a value is no field yet.
  const isInput = !steps.length && portsOf(found.def.inputs).some(([, field]) => field === last);
  const old =
    accessor?.set || (isInput && !accessor) ? undefined : (accessor?.value ?? memberOf(holder, last));
  if (nodeOf(old) || isResource(old)) throw new Error(`$isSignal\t${last}`);
  if (has(old, 'emit', 'subscribe')) throw new Error(`$isOutput\t${last}`);
  if (typeof old === 'function') throw new Error(`$isMethod\t${last}`);
  if (!isPlainData(old)) throw new Error(`$isInstance\t${last}`);
  if (describe(old) === '[redacted]') throw new Error(`$secretProperty\t${last}`);
  inZone(() => {
    holder[last] = value;
    render(found);
  });
  return { ...briefOf(found), path: property, value: describe(accessor?.set ? value : own(holder, last)) };
});

sections.set('components', (limit) => {
  const all = components();
  const kinds = new Map<Private, { first: Instance; count: number }>();
  for (const it of all) {
    const kind = kinds.get(it.def);
    if (kind) kind.count++;
    else kinds.set(it.def, { first: it, count: 1 });
  }
  const ownFirst = [...kinds.values()].sort(
    (a, b) => Number(isLibrarys(a.first)) - Number(isLibrarys(b.first)),
  );
  const shown = ownFirst.slice(0, limit).map(({ first, count }) => ({
    ...briefOf(first),
    in: first.parent && labelOf(editableAround(first.parent)),
    count,
  }));
  return {
    total: all.length,
    kinds: shown,
    moreKinds: kinds.size - shown.length || undefined,
    note: productionNote(),
  };
});

for (const [condition, isWanted] of [
  ['component', true],
  ['component-gone', false],
] as const) {
  conditions.set(condition, ({ component }) => {
    const all = quietly(() => matching(component)) ?? [];
    const state = all
      .slice(0, 20)
      .map((it) => ({ ...briefOf(it), notInDocument: isOutside(it) || undefined }));
    return { holds: all.every(isOutside) !== isWanted, state };
  });
}
