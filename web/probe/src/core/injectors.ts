// Reads both injector trees from their own tables. `injector.get` would create services.

import { angular, isDevelopment } from './boot.ts';
import { fieldsOf, has, isObject, nameOf, numbering, own, type Private } from './safe.ts';
import { elementOf, type Instance, isFactory, TVIEW, tagAt } from './views.ts';

const T_HOST = 5;
const INJECTOR = 9;
const DECLARATION_VIEW = 14;
const COMPONENT_VIEW = 1;
const EMBEDDED_VIEW = 2;
/** `providerIndexes` holds the first provider's slot in its low bits, and the count of view providers above. */
const INDEX_BITS = 20;

export interface Provider {
  token: Private;
  isCreated: boolean;
  value: unknown;
  /** In `viewProviders`. */
  isForView?: boolean;
  /** A component or directive, which provides itself. */
  isDirective?: boolean;
}

export interface Injector {
  id: string;
  name: string;
  kind: 'element' | 'environment';
  providers: Provider[];
  /** On a lookup path: it was reached from inside its component's template. */
  isHost?: boolean;
}

const elementId = numbering('e');
const environmentId = numbering('i');
const objectTokenId = numbering('t');
export const tokenIdOf = (token: unknown): string => (isObject(token) ? objectTokenId(token) : String(token));

export function elementInjector(view: Private, tNode: Private): Injector {
  const { data } = view[TVIEW];
  const first = tNode.providerIndexes & ((1 << INDEX_BITS) - 1);
  const providers: Provider[] = [];
  for (let at = first; at < tNode.directiveEnd; at++) {
    const isDirective = at >= tNode.directiveStart;
    const value = view[at];
    providers.push({
      token: isDirective ? data[at].type : data[at],
      isCreated: !(isObject(value) && isFactory(value)),
      isForView: at < first + (tNode.providerIndexes >> INDEX_BITS),
      isDirective,
      value,
    });
  }
  const element = elementOf(view[tNode.index]);
  return { id: elementId(element), name: tagAt(element, tNode, data), kind: 'element', providers };
}

const isEnvironment = (injector: unknown): boolean => has(injector, 'records', 'scopes');
/** Angular marks a record that is not made yet, or is being made, with a shared empty object. */
const isPlaceholder = ({ factory, value }: Private): boolean =>
  Boolean(factory) &&
  isObject(value) &&
  Object.getPrototypeOf(value) === Object.prototype &&
  !Reflect.ownKeys(value).length;

export function environmentInjector(injector: Private): Injector {
  const providers: Provider[] = [];
  for (const [token, record] of injector.records) {
    if (record) providers.push({ token, isCreated: !isPlaceholder(record), value: record.value });
  }
  const { scopes, source } = injector;
  const name = scopes.has('root') ? 'Root' : scopes.has('platform') ? 'Platform' : (source ?? 'Environment');
  return { id: environmentId(injector), name: name.replace(/\[_/, '['), kind: 'environment', providers };
}

/** From an environment injector, or a wrapper of one, up to the platform's. */
export function environmentsFrom(start: Private): Private[] {
  const chain: Private[] = [];
  let at = start;
  while (isObject(at)) {
    if (isEnvironment(at)) chain.push(at);
    at = own(at, 'parentInjector') ?? own(at, '_r3Injector') ?? own(at, 'parent') ?? own(at, 'injector');
  }
  return chain;
}

const environmentsOf = ({ hostView }: Instance): Private[] => environmentsFrom(hostView[INJECTOR]);

/** The given components' environment injectors, and those of the apps. */
export function allEnvironments(all: Instance[]): Private[] {
  const starts = new Set([
    ...angular.apps.map((app) => app.injector),
    ...all.map((it) => it.hostView[INJECTOR]),
  ]);
  return [...new Set([...starts].flatMap(environmentsFrom))];
}

/** The element injectors that a lookup from here asks, in order. They follow declaration, not the DOM. */
function elementPath(start: Instance): Injector[] {
  const path: Injector[] = [];
  let { hostView: view, tNode } = start;
  let isHost = false;
  while (view && tNode) {
    if (tNode.directiveEnd > tNode.directiveStart) path.push({ ...elementInjector(view, tNode), isHost });
    const { type, declTNode } = view[TVIEW];
    isHost = !tNode.parent && type === COMPONENT_VIEW;
    if (tNode.parent) tNode = tNode.parent;
    else if (isHost) [tNode, view] = [view[T_HOST], view[DECLARATION_VIEW]];
    else if (type === EMBEDDED_VIEW) [tNode, view] = [declTNode, view[DECLARATION_VIEW]];
    else {
      // A component that code created, as the router does, goes on where its creator said.
      let given = view[INJECTOR];
      while (isObject(given) && !has(given, '_tNode')) given = own(given, 'injector') ?? own(given, 'parent');
      [tNode, view] = [given?._tNode, given?._lView];
    }
  }
  return path;
}

export const lookupPath = (it: Instance): Injector[] => [
  ...elementPath(it),
  ...environmentsOf(it).map(environmentInjector),
];

export const tokenName = (token: unknown): string =>
  isDevelopment() ? nameOf(token) : `${nameOf(token)} (${tokenIdOf(token)})`;

/** The fields that hold something which an injector on its lookup path made. */
export function servicesHeldBy(it: Instance, path = lookupPath(it)) {
  return fieldsOf(it.instance).flatMap(([field, value]) => {
    if (!isObject(value) || value === it.instance) return [];
    for (const { name, id, providers } of path) {
      const provider = providers.find((candidate) => candidate.value === value);
      if (!provider) continue;
      const isAnother = (other: Provider) =>
        other.token === provider.token && other.isCreated && other.value !== value;
      // Only of what is meant to be shared: each outlet has a route of its own, for one.
      const isService = own(provider.token, '\u0275prov')?.providedIn === 'root';
      const shared =
        isService && path.find((other) => other.kind === 'environment' && other.providers.some(isAnother));
      const shadows = shared ? `${shared.name} ${shared.id}` : undefined;
      return [{ field, service: tokenName(provider.token), from: `${name} ${id}`, shadows }];
    }
    return [];
  });
}
