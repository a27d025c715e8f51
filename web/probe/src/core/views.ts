// Walks Angular's views. The slots named here have kept their places from 17 to 22.

import { angular, isDevelopment } from './boot.ts';
import { hasDom, requireDom } from './dom.ts';
import { isObject, nameOf, numbering, type Private } from './safe.ts';

export const HOST = 0;
export const TVIEW = 1;
export const FLAGS = 2;
export const PARENT = 3;
export const FIRST_CONTAINED_VIEW = 10;
const ELEMENT_NODE = 2;

export const isView = (slot: unknown): boolean => Array.isArray(slot) && isObject(slot[TVIEW]);
const isContainer = (slot: unknown): boolean => Array.isArray(slot) && slot[1] === true;

/** A component or directive on the page. */
export interface Instance {
  def: Private;
  instance: Private;
  /** A comment, for a directive on a template or container. */
  element: Element;
  /** A component's own view. */
  view: Private | undefined;
  /** The view that declares its element, and the element's entry there. */
  hostView: Private;
  tNode: Private;
  /** The nearest component around it. */
  parent: Instance | undefined;
  depth: number;
}

export const idOf = numbering('c');
export const classNameOf = ({ def }: Instance): string => def.debugInfo?.className ?? nameOf(def.type);
/** A native view has no `localName`, so there the template's word for it stands in. */
export function tagAt(element: Element, tNode: Private, data: Private[]): string {
  if (hasDom || tNode.type !== ELEMENT_NODE) return element.localName ?? 'ng-container';
  // The host of a root or a routed component is in no template.
  return tNode.value === '#host'
    ? data[tNode.directiveStart].selectors[0]?.[0] || 'ng-component'
    : tNode.value;
}

export const tagOf = ({ element, tNode, hostView }: Instance): string =>
  tagAt(element, tNode, hostView[TVIEW].data);
/** A production build has no class names. */
export const labelOf = (it: Instance): string => (isDevelopment() ? classNameOf(it) : selectorOf(it));

export function selectorOf(it: Instance): string {
  const [tag, attribute] = it.def.selectors[0] ?? [];
  return typeof attribute === 'string' ? `${tag}[${attribute}]` : tag || tagOf(it);
}

/** Where a development build says that the class is. */
export function sourceOf(def: Private): string | undefined {
  const { filePath, lineNumber } = def?.debugInfo ?? {};
  return filePath && `${filePath}:${lineNumber}`;
}

/** A library's components come compiled, with no debug data. Where the app's have none either, none counts as one. */
export const isLibrarys = ({ def }: Pick<Instance, 'def'>): boolean =>
  !def.debugInfo &&
  angular.apps.some(({ ref }) => ref.componentTypes.some((it: Private) => it['\u0275cmp']?.debugInfo));

/** The nearest component whose template the app can change. */
export function editableAround(start: Instance): Instance {
  let at: Instance | undefined = start;
  while (at && isLibrarys(at)) at = at.parent;
  return at ?? start;
}

/** Without debug data, Oriel looks a component up in the project by its selector. */
export function placeOf(it: Instance): { at?: string; $selector?: string } {
  const at = sourceOf(it.def);
  return at || isDevelopment() ? { at } : { $selector: selectorOf(it) };
}

export const briefOf = (it: Instance) => ({
  id: idOf(it.instance),
  name: labelOf(it),
  tag: tagOf(it),
  ...placeOf(it),
});

export function elementOf(slot: Private): Element {
  let element = slot;
  while (Array.isArray(element)) element = element[HOST];
  return element;
}

export const angularVersion = (): string | null =>
  (hasDom && document.querySelector('[ng-version]')?.getAttribute('ng-version')) || null;

/** Why there is nothing to inspect, if so. */
export function whyNoApp(): string | undefined {
  if (angular.apps.some(({ ref }) => ref._views?.length)) return undefined;
  const version = angularVersion();
  if (version && Number.parseInt(version, 10) < 17) return `$tooOld\t${version}`;
  if (angular.hasStarted) return '$nothingRendered';
  if (version) return `$notStarted\t${version}`;
  if (!hasDom) return '$lateProbe';
  return '$noApp';
}

export function requireApp(): void {
  const why = whyNoApp();
  if (why) throw new Error(why);
}

type ViewVisitor = (view: Private, owner: Instance | undefined) => void;

let shared: { all?: Instance[] } | undefined;

/** Walks the views once for all of `work`, which must not let the app run. */
export function withOneWalk<T>(work: () => T): T {
  shared = {};
  try {
    return work();
  } finally {
    shared = undefined;
  }
}

/** Every component and directive, parents first. `onView` sees each view with the component that it is in. */
export function instances(onView?: ViewVisitor): Instance[] {
  if (!shared || onView) return walkViews(onView);
  shared.all ??= walkViews();
  return shared.all.slice();
}

function walkViews(onView?: ViewVisitor): Instance[] {
  requireApp();
  const found: Instance[] = [];
  const walk = (hostView: Private, parent: Instance | undefined): void => {
    onView?.(hostView, parent);
    const { data, bindingStartIndex } = hostView[TVIEW];
    const depth = parent ? parent.depth + 1 : 0;
    for (let index = FIRST_CONTAINED_VIEW; index < bindingStartIndex; index++) {
      const tNode = data[index];
      if (tNode?.index !== index) continue;
      const slot = hostView[index];
      const container = isContainer(slot) ? slot : undefined;
      const inner = container ? container[HOST] : slot;
      let component: Instance | undefined;
      for (let at = tNode.directiveStart; at < tNode.directiveEnd; at++) {
        const def = data[at];
        const instance = hostView[at];
        // A constructor that threw leaves its factory in the slot.
        if (!def?.selectors || !isObject(instance) || isFactory(instance)) continue;
        const view = def.template && isView(inner) ? inner : undefined;
        const it = { def, instance, element: elementOf(inner), view, hostView, tNode, parent, depth };
        found.push(it);
        if (view) component = it;
      }
      if (component) walk(component.view, component);
      for (let at = FIRST_CONTAINED_VIEW; at < container?.length; at++) walk(container[at], parent);
    }
  };
  for (const { ref } of angular.apps) for (const root of ref._views) walk(root._lView, undefined);
  return found;
}

/** What a view holds in place of a provider that nothing has asked for yet. */
export const isFactory = (slot: object): boolean => 'canSeeViewProviders' in slot && 'resolving' in slot;

export const components = (): Instance[] => instances().filter((it) => it.view);

export const componentNames = (): string => listed([...new Set(components().map(labelOf))]);

/** By id, class name or host tag. */
export function matching(name: string, all = instances()): Instance[] {
  const tag = name.replace(/^<|>$/g, '').toLowerCase();
  if (/^c\d+$/.test(name)) return all.filter((it) => idOf(it.instance) === name);
  return all.filter((it) => labelOf(it) === name || (it.view && tagOf(it) === tag));
}

/** A read takes the first match and lists the others; a write must mean one. */
export function findComponent(
  name: string,
  { isWrite = false } = {},
): { found: Instance; others?: string[] } {
  const [found, ...rest] = matching(name);
  if (!found) throw new Error(`$noComponent\t${name}\t${componentNames()}`);
  if (!rest.length) return { found };
  const ids = [found, ...rest].map((it) => idOf(it.instance));
  if (isWrite) throw new Error(`$manyComponents\t${ids.length}\t${name}\t${listed(ids)}`);
  return {
    found,
    others: [...ids.slice(1, 21), ...(ids.length > 21 ? [`and ${ids.length - 21} more`] : [])],
  };
}

export const listed = (names: string[], limit = 40): string =>
  names.slice(0, limit).join(', ') + (names.length > limit ? ` and ${names.length - limit} more` : '');

/** Finds the component whose host is an element, or the nearest around it. One walk serves many elements. */
export function componentFinder(): (element: Element) => Instance | undefined {
  const byHost = new Map<Node, Instance>(components().map((it) => [it.element, it]));
  return (element) => {
    let node: Node | undefined = element;
    while (node && !byHost.has(node)) node = node.parentNode ?? (node as ShadowRoot).host;
    return node && byHost.get(node);
  };
}

export const componentAround = (element: Element): Instance | undefined => componentFinder()(element);

export function findElement(selector: string): Element {
  requireDom();
  const element = document.querySelector(selector);
  if (!element) throw new Error(`$noMatch\t${selector}`);
  return element;
}
