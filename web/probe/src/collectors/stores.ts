// The state of NgRx's store, read from the subject that holds it.

import { onService } from '../core/boot.ts';
import { sections } from '../core/questions.ts';
import { has, type Private } from '../core/safe.ts';
import { describe } from '../core/values.ts';

const states: Private[] = [];

onService((service) => {
  if (has(service, 'stateSubscription', 'getValue', '_value')) states.push(service);
});

sections.set('stores', (limit) => {
  if (!states.length) throw new Error('the app has created no NgRx Store');
  return states.map((state) => ({
    kind: 'ngrx',
    state: describe(state._value, { depth: 4, limit, text: 300 }),
  }));
});
