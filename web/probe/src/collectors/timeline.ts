// What the user did, and every track's entries for the timeline.

import { firstOf, Log, lastPosition, track, tracks } from '../core/log.ts';
import { question } from '../core/questions.ts';
import { quietly } from '../core/safe.ts';
import { cut } from '../core/values.ts';

const CONTROL = 'a, button, summary, input, select, textarea, [role=button], [role=tab], [role=menuitem]';
/** Other keys may spell a secret. */
const NAMED_KEYS = ['Enter', 'Escape'];
/** Typing that pauses for longer is a new entry. */
const TYPING_MS = 2000;
const inputs = new Log<{ what: string }>('input', 200);
let typedAt = 0;

/** Such as `button#save "Save"`. What a field holds is never part of it. */
export function elementText(element: Element): string {
  const name = element.getAttribute('name') ?? element.getAttribute('formcontrolname');
  const mark = element.id ? `#${element.getAttribute('id')}` : name ? `[${name}]` : '';
  const hasLabel = element.matches('a, button, summary, [role]') && element.childElementCount < 10;
  const text = element.getAttribute('aria-label') ?? (hasLabel ? element.textContent : '');
  const label = cut(text?.trim().replace(/\s+/g, ' ') ?? '', 60);
  return element.localName + mark + (label && ` "${label}"`);
}

function noteInput(event: Event): void {
  const [target] = event.composedPath();
  const { type, key } = event as KeyboardEvent;
  if (!(target instanceof Element) || (type === 'keydown' && !NAMED_KEYS.includes(key))) return;
  const element = (type === 'click' && target.closest(CONTROL)) || target;
  const what = `${type === 'keydown' ? `press ${key} in` : type} ${elementText(element)}`;
  const isMoreTyping =
    type === 'input' && inputs.entries.at(-1)?.what === what && Date.now() - typedAt < TYPING_MS;
  if (type === 'input') typedAt = Date.now();
  if (!isMoreTyping) inputs.add({ what });
}

quietly(() => {
  for (const type of ['click', 'input', 'keydown'])
    addEventListener(type, (event) => quietly(() => noteInput(event)), { capture: true, passive: true });
});

track('input', inputs, ({ what }) => ({ what }));

question('timeline', () => {
  const dropped: Record<string, number> = {};
  const events = tracks.flatMap(({ kind, log, tell }) => {
    if (log.dropped) dropped[kind] = (dropped[kind] ?? 0) + log.dropped;
    return log.entries.flatMap((entry) => {
      const moment = quietly(() => tell(entry as never));
      // Within one millisecond, what began first was logged first.
      const order = (moment?.time ? firstOf(entry) : entry).position;
      return moment
        ? { kind, ...moment, time: moment.time ?? entry.time, order, position: entry.position }
        : [];
    });
  });
  return { events, dropped, position: lastPosition() };
});
