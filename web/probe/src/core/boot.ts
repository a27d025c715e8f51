// Gets hold of the app's injectors as they are built, in development and production builds alike.

import { isObject, later, now, type Private, quietly } from './safe.ts';
import { injectorStoredIn } from './shapes.ts';

/** `ms` is how long it took to make, without the services that it asked for. */
type ServiceHook = (service: Private, injector: Private, token: Private, ms: number) => void;

/** On a page without Angular, `Map` is given back after this long. */
const BOOT_LIMIT_MS = 60_000;
const hooks: { shape: string[]; hook: ServiceHook }[] = [];

export const angular = {
  /** Whether an injector has been built. */
  hasStarted: false,
  /** Each `ApplicationRef`, with its root injector. */
  apps: [] as { ref: Private; injector: Private }[],
  zone: undefined as Private,
  pendingTasks: [] as Private[],
};

/**
 * Sees each service of an environment injector that has all the members in `shape`: once, and before its first
 * consumer does.
 */
export const onService = (shape: string[], hook: ServiceHook): void => void hooks.push({ shape, hook });

export const APPLICATION = ['attachView', 'tick', 'components'];

export const isDevelopment = (): boolean => Boolean((globalThis as Private).ng?.getComponent);

/** For writes: with zone.js, one from outside the zone does not render. */
export const inZone = <T>(work: () => T): T => (angular.zone ? angular.zone.run(work) : work());

onService(APPLICATION, (ref, injector) => angular.apps.push({ ref, injector }));
onService(['pendingTasks', 'hasPendingTasks'], (tasks) => angular.pendingTasks.push(tasks));
onService(['runOutsideAngular', 'onStable'], (zone) => {
  angular.zone = zone;
});

export function watchBoot(): void {
  const { set } = Map.prototype;
  const release = () => {
    if (Map.prototype.set === watching) Map.prototype.set = set;
  };
  function watching(this: Map<unknown, unknown>, key: unknown, record: unknown) {
    const injector = !angular.hasStarted && injectorStoredIn(this, record);
    if (injector) {
      release();
      quietly(() => watchServices(Object.getPrototypeOf(injector)));
    }
    return set.call(this, key, record);
  }
  Map.prototype.set = watching;
  later(release, BOOT_LIMIT_MS);
}

function watchServices(prototype: Private): void {
  angular.hasStarted = true;
  const { hydrate } = prototype;
  const seen = new WeakSet();
  let spentMs = 0;
  prototype.hydrate = function (token: unknown, record: Private, flags: unknown) {
    // Most calls only fetch what has been made.
    if (!isObject(record.value) || seen.has(record.value)) return hydrate.call(this, token, record, flags);
    const start = now();
    const spentBefore = spentMs;
    const service = hydrate.call(this, token, record, flags);
    if (isObject(service) && !seen.has(service)) {
      seen.add(service);
      announce(service, this, token, now() - start - (spentMs - spentBefore));
    }
    spentMs = spentBefore + now() - start;
    return service;
  };
}

/** It runs hundreds of times before the engine has compiled it well, so it makes no iterator or closure. */
function announce(service: object, injector: Private, token: unknown, ms: number): void {
  for (let index = 0; index < hooks.length; index++) {
    const { shape, hook } = hooks[index] as (typeof hooks)[number];
    try {
      let found = 0;
      while (found < shape.length && (shape[found] as string) in service) found++;
      if (found === shape.length) hook(service, injector, token, ms);
    } catch {}
  }
}
