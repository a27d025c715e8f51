// Why a cycle ran: a listener, what told the scheduler, or the task that zone.js saw end.

import { angular, onService } from '../../core/boot.ts';
import { hasDom } from '../../core/dom.ts';
import { now, type Private, replace, spy } from '../../core/safe.ts';
import { stackHere, textOfCode } from '../../core/stack.ts';
import { FLAGS } from '../../core/views.ts';

export interface Cause {
  cause: string;
  /** Where it came from: a stack, or the text of a function. The function would keep its component alive. */
  stack?: string;
  text?: string;
}

/** The scheduler's first sources, whose numbers have stayed. */
const SOURCES = ['signal', 'setInput', '@defer', 'applyChanges', 'markForCheck', 'listener'];
const FIRST_EFFECT_SOURCE = 12;
const DIRTY = 1 << 6;
/** Only read where there is no scheduler, as in 17: the bit has moved since. */
const HAS_CHILD_TO_REFRESH = 1 << 13;
/** A listener that ran longer ago than this had its turn, and changed nothing. */
const LISTENER_MS = 1000;

export const causes = { isTraced: false };
const timerStacks = new WeakMap<object, string>();
let hasScheduler = false;
let notice: Cause | undefined;
let listener: (Cause & { time: number }) | undefined;

export function noteListener(code: unknown): void {
  listener ??= { cause: `${eventName()}listener`, text: textOfCode(code), time: now() };
}

const eventName = (): string => (hasDom && window.event ? `${window.event.type} ` : '');

onService(['shouldScheduleTick', 'notify'], (scheduler) => {
  hasScheduler = true;
  const { notify } = scheduler;
  // Called for each input that changes, where a spy's cost would show.
  replace(scheduler, 'notify', function (this: unknown, source: number) {
    notice ??= noticeOf(source);
    return notify.call(this, source);
  });
});

function noticeOf(source: number): Cause {
  const name = SOURCES[source] ?? (source >= FIRST_EFFECT_SOURCE ? 'effect' : 'view or render hook');
  const cause = name === 'listener' ? eventName() + name : name;
  return { cause, stack: causes.isTraced ? stackHere() : undefined };
}

onService(['runOutsideAngular', '_inner'], (zone) => {
  if (!zone._inner) return;
  spy((globalThis as Private).Zone.prototype, 'scheduleMacroTask', ([source, callback]) => {
    // An interval has usually started long before the recording does.
    if (causes.isTraced || source === 'setInterval') timerStacks.set(callback, stackHere());
  });
});

function zoneTask(): Cause | undefined {
  const task = angular.zone?._inner && (globalThis as Private).Zone.currentTask;
  if (!task) return undefined;
  const isEvent = task.type === 'eventTask';
  return {
    cause: isEvent ? `${task.eventName ?? task.source} listener` : task.source,
    stack: timerStacks.get(task.callback),
    text: isEvent && causes.isTraced ? textOfCode(task.callback) : undefined,
  };
}

/** As a tick begins. */
export function causeOfTick(app: Private): Cause {
  if (!app.components.length) return { cause: 'bootstrap' };
  return (
    (listener && now() - listener.time < LISTENER_MS ? listener : notice) ?? zoneTask() ?? { cause: 'tick()' }
  );
}

/** Whether the tick that begins would not run without zone.js. */
export function isTickUnasked(app: Private): boolean {
  const marks = hasScheduler ? DIRTY : DIRTY | HAS_CHILD_TO_REFRESH;
  return (
    Boolean(angular.zone?._inner) &&
    !notice &&
    !app._views.some((root: Private) => root._lView[FLAGS] & marks)
  );
}

/** What is said during a tick is served by that tick. */
export function forgetCause(): void {
  notice = undefined;
  listener = undefined;
}
