// An app that imports the probe, as `oriel/probe`, and has no page around it.

import { device, hasDom, noDom } from '../core/dom.ts';
import { keepLine } from '../core/link.ts';
import { conditions, question, sections } from '../core/questions.ts';

/** These would find nothing without elements, which would read as "there are none". */
const NEED_DOM = `analogFiles analogPage axe brokenFormDirectives cover formAction formChanges forms hasAxe
  highlight hydration input loadDeferBlock redraw refetchTransferState reload serverRequest transferState vitals`;

interface Order {
  url: string;
  platform: string;
  name: string | undefined;
  WebSocket: typeof WebSocket;
}

function refuse(): never {
  throw noDom();
}

export function connectDevice({ url, WebSocket: Socket, ...about }: Order): () => void {
  Object.assign(device, about);
  if (!hasDom) {
    for (const name of NEED_DOM.split(/\s+/)) question(name, refuse);
    sections.set('forms', refuse);
    conditions.set('form', refuse);
  }
  const key = `device-${Date.now()}-${Math.random()}`;
  return keepLine(async () => new Socket(`${url}?${key}`));
}
