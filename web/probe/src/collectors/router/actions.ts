// Makes the router act: navigates, aborts, and runs its matcher alone.

import { inZone } from '../../core/boot.ts';
import { question } from '../../core/questions.ts';
import { type Private, within } from '../../core/safe.ts';
import { kept } from '../../core/settings.ts';
import {
  isPending,
  latest,
  type Navigation,
  navigationsOf,
  newNavigation,
  noteEvent,
  running,
} from './navigations.ts';
import { routerOf } from './routes.ts';
import { factsOf } from './rows.ts';

const ignore = () => {};

function chainFrom(first: Navigation): Navigation[] {
  const chain = [];
  for (let at = first; at; at = at.next) chain.push(at);
  return chain;
}

question('navigate', async ({ app, action, id, limitMs, ...asked }) => {
  const router = routerOf(app);
  if (action === 'abort') {
    const navigation = router.getCurrentNavigation();
    if (!navigation) throw new Error('$notNavigating');
    if (!navigation.abort) throw new Error('$noAbort');
    inZone(() => navigation.abort());
  } else {
    const order = action === 'go' ? asked : navigationsOf(router).findLast((it) => it.id === (id ?? it.id));
    if (!order) throw new Error('$noNavigation');
    const { url, replaceUrl, skipLocationChange } = order;
    const onSameUrlNavigation = action === 'replay' ? 'reload' : undefined;
    running.isOriels = true;
    try {
      // The answer has the failure.
      inZone(() =>
        router.navigateByUrl(url, { replaceUrl, skipLocationChange, onSameUrlNavigation }).catch(ignore),
      );
    } finally {
      running.isOriels = false;
    }
  }
  const first = latest.get(router) as Navigation;
  await within(limitMs, () => !chainFrom(first).some(isPending));
  return { navigations: await Promise.all(chainFrom(first).slice(-50).map(factsOf)) };
});

/**
 * Runs a second copy of the router's pipeline, whose events go nowhere, and stops it once the URL is matched.
 * The app sees no navigation.
 */
question('probeRoute', async ({ app, url, limitMs }) => {
  const router = routerOf(app);
  if (running.trial || isPending(latest.get(router))) throw new Error('$navigating');
  const navigation = newNavigation(router, 0, url);
  const next = (event: Private) => {
    if (!isPending(navigation)) return;
    noteEvent(navigation, event);
    if (event.type !== 4) return;
    navigation.outcome = 'matched';
    throw new Error('matched');
  };
  const own = (base: object, members: object) =>
    Object.create(base, Object.getOwnPropertyDescriptors(members));
  let state: Private = null;
  const set = (value: unknown) => {
    state = value;
  };
  const signal = Object.assign(() => state, { set, update: (change: Private) => set(change(state)) });
  const pipeline = own(router.navigationTransitions, {
    events: { next },
    currentNavigation: signal,
    navigationErrorHandler: null,
  });
  const copy = own(router, { navigationTransitions: pipeline, navigated: false, errorHandler: ignore });
  const { currentUrlTree, routerState, currentNavigation } = router;
  // A `canMatch` guard has no other way to learn the whole URL. Before 20.2 the field is no signal.
  const real = router.getCurrentNavigation.bind(router);
  const ask = () => real() ?? (pipeline.currentNavigation === signal ? state : pipeline.currentNavigation);
  Object.assign(router, { getCurrentNavigation: ask }, currentNavigation && { currentNavigation: ask });
  running.trial = navigation;
  let subscription: Private;
  try {
    inZone(() => {
      subscription = pipeline.setupNavigations(copy, currentUrlTree, routerState).subscribe();
      pipeline.handleNavigationRequest({
        source: 'imperative',
        currentUrlTree,
        currentRawUrl: currentUrlTree,
        rawUrl: router.parseUrl(url),
        extras: {},
        resolve: ignore,
        reject: ignore,
        currentSnapshot: routerState.snapshot,
        currentRouterState: routerState,
      });
    });
    await within(limitMs, () => !isPending(navigation));
    return await factsOf(navigation);
  } finally {
    subscription?.unsubscribe();
    running.trial = undefined;
    delete router.getCurrentNavigation;
    if (currentNavigation) router.currentNavigation = currentNavigation;
  }
});

question('recordGuards', ({ on = true }) => {
  kept.skipsGuards = !on;
  return { recording: on };
});
