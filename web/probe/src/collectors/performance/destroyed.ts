// Notes what may turn out to be a leak: destroyed instances, and the schedulers of effects.

import { onService } from '../../core/boot.ts';
import { isObject, now, type Private } from '../../core/safe.ts';
import { isFactory, TVIEW } from '../../core/views.ts';
import { registry } from './hooks.ts';
import { Watchlist } from './watchlist.ts';

export const destroyed = new Watchlist<{ def: Private; time: number }>();
export const destroyedKinds = new Set<Private>();
export const effectSchedulers: Private[] = [];
/** The components and directives that a view declares, in the order of their construction. */
export function eachDirective(view: Private, visit: (def: Private, instance: object) => void): void {
  const { data, expandoStartIndex } = view[TVIEW];
  for (let at = expandoStartIndex; at < data.length; at++) {
    if (data[at]?.selectors && isObject(view[at]) && !isFactory(view[at])) visit(data[at], view[at]);
  }
}

registry.onDestroyed = (view) =>
  eachDirective(view, (def, instance) => {
    destroyedKinds.add(def);
    destroyed.add(instance, { def, time: now() });
  });

onService(['queues', 'schedule', 'flush'], (scheduler) => effectSchedulers.push(scheduler));
