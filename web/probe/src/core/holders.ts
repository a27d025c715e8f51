// Whatever has fields that a tool may name: components, directives and the services that exist already.

import { isDevelopment } from './boot.ts';
import {
  allEnvironments,
  elementInjector,
  environmentInjector,
  type Injector,
  tokenName,
} from './injectors.ts';
import { classOf, has, isObject, nameOf, type Private } from './safe.ts';
import { componentNames, findComponent, type Instance, instances, labelOf, matching } from './views.ts';

export interface Holder {
  name: string;
  instance: Private;
  view?: Private;
}

/** Environment injectors, and the element injectors that provide more than their own directives. */
export function providingInjectors(all: Instance[] = instances()): Injector[] {
  const providing = all.filter(({ tNode }) => (tNode.providerIndexes & 0xfffff) < tNode.directiveStart);
  const elements = new Map(providing.map((it) => [it.element, it]));
  return [
    ...allEnvironments(all).map(environmentInjector),
    ...[...elements.values()].map((it) => elementInjector(it.hostView, it.tNode)),
  ];
}

function holdersIn(injectors: Injector[]): Holder[] {
  const holders = new Map<unknown, Holder>();
  for (const { token, value, isCreated, isDirective } of injectors.flatMap((it) => it.providers)) {
    if (isCreated && !isDirective && isObject(value) && !holders.has(value)) {
      holders.set(value, { name: tokenName(token), instance: value });
    }
  }
  return [...holders.values()];
}

/** Angular's own services keep signals too, which are no part of the app's state. */
const isFrameworks = ({ instance }: Holder): boolean =>
  ['navigateByUrl', 'setupNavigations', 'attachView', 'hasPendingTasks', 'formDirective'].some((key) =>
    has(instance, key),
  ) || has(instance, 'router', 'fragment', 'queryParams', 'path', 'serializer');

export const serviceHolders = (): Holder[] =>
  holdersIn(providingInjectors()).filter((it) => !isFrameworks(it));

/** By a component's id, class or tag, a service's name or token id, an injector's id, or `root`. */
export function holdersOf(name: string, { isWrite = false } = {}): { holders: Holder[]; others?: string[] } {
  if (matching(name).length) {
    const { found, others } = findComponent(name, { isWrite });
    return { holders: [{ name: labelOf(found), instance: found.instance, view: found.view }], others };
  }
  const injectors = providingInjectors().filter(
    (it) => it.id === name || it.name.toLowerCase() === name.toLowerCase(),
  );
  if (injectors.length && !isWrite)
    return { holders: holdersIn(injectors).filter((it) => !isFrameworks(it)) };
  const isNamed = (it: Holder) =>
    it.name === name ||
    (isDevelopment() ? nameOf(classOf(it.instance)) === name : it.name.endsWith(`(${name})`));
  const holders = holdersIn(providingInjectors()).filter(isNamed);
  if (holders.length > 1 && isWrite) {
    throw new Error(`$manyHolders\t${name}\t${holders.length}`);
  }
  if (holders.length) return { holders };
  throw new Error(`$noHolder\t${name}\t${componentNames()}`);
}
