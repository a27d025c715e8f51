// Input in a person's tab, where Oriel has no mouse or keyboard and sends the events itself.

import { giveInput } from '../../../host/src/jsdom/input.ts';
import { Locator } from '../../../locator/src/prepare.ts';
import { question } from '../core/questions.ts';
import { later } from '../core/safe.ts';

question('input', (order) => giveInput(window, new Locator(window), order));

question('reload', () => {
  later(() => location.reload());
  return performance.timeOrigin;
});

// For text that Oriel's browser read from the page, to have it blanked.
question('echo', (text) => text);
