// Lets a person point at a component. Until they have, the app gets none of their presses.

import { question } from '../core/questions.ts';
import { later, NativePromise, type Private } from '../core/safe.ts';
import { briefOf, components, type Instance } from '../core/views.ts';

const LOOK = { outline: '2px solid #2f55d4', outlineOffset: '-1px', backgroundColor: '#2f55d433' };
const EVENTS = 'pointermove pointerdown pointerup mousedown mouseup touchstart touchend click keydown'.split(
  ' ',
);
let finish: ((picked?: Instance) => void) | undefined;

/** Takes a listener past zone.js, under which each move would start change detection. */
function listen(method: 'addEventListener' | 'removeEventListener', listener: (event: Event) => void): void {
  const native = (globalThis as Private)[`__zone_symbol__${method}`] ?? globalThis[method];
  for (const type of EVENTS) native.call(globalThis, type, listener, true);
}

question('pick', ({ ms }) => {
  finish?.();
  let hosts = new Map<unknown, Instance>();
  let over: Element | undefined;
  let mark: Animation | undefined;
  const around = (event: Event) => hosts.get(event.composedPath().find((it) => hosts.has(it)));
  const findHosts = () => {
    hosts = new Map(components().map((it) => [it.element, it]));
  };
  const outline = (element?: Element) => {
    if (element === over) return;
    over = element;
    mark?.cancel();
    mark = element?.animate([LOOK, LOOK], ms);
  };
  const listener = (event: Event) => {
    const { type, key } = event as KeyboardEvent;
    if (type === 'pointermove') return outline(around(event)?.element);
    if (type === 'keydown' && key !== 'Escape' && key !== 'Enter') return;
    event.stopImmediatePropagation();
    // A touch that is prevented makes no click.
    if (!type.startsWith('touch')) event.preventDefault();
    if (key === 'Escape') finish?.();
    else if (key || type === 'click') {
      findHosts();
      finish?.(around(event));
    }
  };
  findHosts();
  listen('addEventListener', listener);
  return new NativePromise((resolve) => {
    const end = (picked?: Instance) => {
      if (finish !== end) return;
      finish = undefined;
      listen('removeEventListener', listener);
      outline();
      resolve({ picked: picked ? briefOf(picked) : null });
    };
    finish = end;
    later(() => end(), ms);
  });
});
