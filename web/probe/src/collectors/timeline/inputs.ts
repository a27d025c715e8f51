// What the user did.

import { Log } from '../../core/log.ts';
import { quietly } from '../../core/safe.ts';
import { cut } from '../../core/values.ts';

const CONTROL = 'a, button, summary, input, select, textarea, [role=button], [role=tab], [role=menuitem]';
/** Other keys may spell a secret. */
const NAMED_KEYS = ['Enter', 'Escape'];
/** Typing that pauses for longer is a new entry. */
const TYPING_MS = 2000;
export const inputs = new Log<{ what: string }>('input', 200);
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
