// What outlives its component: the instance itself, RxJS subscriptions, and effects that no view owns.

import { angular, onService } from '../../core/boot.ts';
import { frameOf, frameOfText } from '../../core/code.ts';
import { question } from '../../core/questions.ts';
import { has, now, own, type Private, quietly } from '../../core/safe.ts';
import { kept } from '../../core/settings.ts';
import { stackHere, textOfCode } from '../../core/stack.ts';
import { instances, requireApp } from '../../core/views.ts';
import { destroyed, destroyedKinds, eachDirective, effectSchedulers } from './destroyed.ts';
import { HOOK, LISTENER } from './frames.ts';
import { defOf, kindOf, registry, useProfiler } from './hooks.ts';
import { Watchlist } from './watchlist.ts';

interface Subscribed {
  stack: string;
  /** The view that holds the instance which subscribed, if that is known. They end together. */
  viewId?: number;
  def?: Private;
}

const MAX_STACKS = 500;
/** One that a custom operator has made its subscriber's teardown ends with that, and is not counted twice. */
const newSubscriptions = () =>
  new Watchlist<Subscribed>((it) => own(it, 'closed') || has(own(it, '_parentage'), 'isStopped'));
let subscriptions = newSubscriptions();
let restore: (() => void) | undefined;
let hasTracked = false;
/** Instances whose hook or listener is running, and subscriptions of one that is being constructed. */
const running: Private[] = [];
let unborn: Subscribed[] = [];
/** So that a site's subscriptions share one text. */
const stacks = new Map<string, string>();

function followRunning(event: number, target: unknown): void {
  if (event === HOOK || event === LISTENER) running.push(target);
  else if (event === HOOK + 1 || event === LISTENER + 1) running.pop();
}

function adopt(view: Private, viewId: number): void {
  if (!unborn.length) return;
  let def: Private;
  eachDirective(view, (it) => {
    def = it;
  });
  for (const it of unborn) Object.assign(it, { viewId, def });
  unborn = [];
}

function noteSubscription(subscription: object): void {
  const text = stackHere();
  if (stacks.size < MAX_STACKS && !stacks.has(text)) stacks.set(text, text);
  const facts: Subscribed = { stack: stacks.get(text) ?? text };
  const [maker] = /\.hydrate\b|getNodeInjectable|executeListener|callHook/.exec(text) ?? [];
  // A service that an environment injector is making belongs to no component, whichever asked for it first.
  if (maker === '.hydrate') facts.viewId = -1;
  else if (maker === 'getNodeInjectable') unborn.push(facts);
  else if (defOf(running.at(-1))) {
    const context = own(running.at(-1), '__ngContext__');
    Object.assign(facts, { viewId: context?.lViewId ?? context, def: defOf(running.at(-1)) });
  }
  subscriptions.add(subscription, facts);
}

/** Angular's emitters lead to the app's own copy of RxJS. */
function patch(zone: Private): void {
  let observable = zone.onStable;
  while (!own(observable, 'pipe')) observable = Object.getPrototypeOf(observable);
  const { subscribe } = observable;
  observable.subscribe = function (...args: unknown[]) {
    const subscription = subscribe.apply(this, args);
    // An operator subscribes to its source with a subscriber of its own.
    if (!has(args[0], 'destination', 'isStopped') && !subscription.closed)
      quietly(() => noteSubscription(subscription));
    return subscription;
  };
  hasTracked = true;
  subscriptions = newSubscriptions();
  const follow = (isOn: boolean) => {
    useProfiler(followRunning, isOn);
    registry.onAdded[isOn ? 'add' : 'delete'](adopt);
  };
  follow(true);
  restore = () => {
    observable.subscribe = subscribe;
    restore = undefined;
    follow(false);
  };
}

onService(['runOutsideAngular', 'onStable'], (zone) => kept.subscriptions && !restore && patch(zone));

question('trackSubscriptions', ({ action }) => {
  requireApp();
  kept.subscriptions = action === 'start';
  if (!kept.subscriptions) restore?.();
  else if (!restore) patch(angular.zone);
  return { tracking: kept.subscriptions };
});

function subscriptionSites() {
  const alive = new Set(instances().map((it) => it.def));
  const gone = [...destroyedKinds].filter((def) => !alive.has(def));
  const sites = new Map<string, { component?: string; open: number; outlived: number; $at: string }>();
  for (const { facts } of subscriptions.remaining()) {
    const { stack, viewId } = facts;
    // In a callback no instance is known, and the class that the stack names stands for it.
    const named = viewId === undefined ? gone.find((def) => stack.includes(`${def.type.name}.`)) : undefined;
    const def = facts.def ?? named;
    const site = sites.get(stack) ?? { component: def && kindOf(def).name, open: 0, outlived: 0, $at: stack };
    sites.set(stack, site);
    site.open++;
    if (def && (named || !registry.views?.has(viewId as number))) site.outlived++;
  }
  return [...sites.values()];
}

async function rootEffects() {
  const counts = new Map<string | undefined, number>();
  for (const { queues } of effectSchedulers) {
    for (const node of [...queues.values()].flatMap((queue) => [...queue])) {
      const text = textOfCode(node.userFn ?? node.fn);
      counts.set(text, (counts.get(text) ?? 0) + 1);
    }
  }
  const rows = [];
  for (const [text, count] of counts) rows.push({ count, $at: await frameOfText(text) });
  return rows;
}

question('leaks', async () => {
  const sites = subscriptionSites();
  const suspects = destroyed.remaining();
  const defs = [...new Set(suspects.map(({ facts }) => facts.def))];
  // Oriel finds this property by its name in a heap snapshot, and each suspect by its place in the list.
  Object.assign(registry, { orielSuspects: suspects.map(({ ref }) => ref) });
  const kinds = [];
  for (const def of defs) {
    const kind = kindOf(def);
    kinds.push({ ...kind, $at: kind.at ? undefined : await frameOf(def.type) });
  }
  return {
    kinds,
    suspects: suspects.map(({ facts }) => [defs.indexOf(facts.def), Math.round(now() - facts.time)]),
    tracking: Boolean(restore),
    subscriptions: hasTracked ? sites : undefined,
    effects: await rootEffects(),
    dropped: destroyed.dropped + subscriptions.dropped,
  };
});
