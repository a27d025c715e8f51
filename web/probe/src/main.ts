// What runs in the page before the app boots: the hooks, each set as it is imported. Every load pays for all that
// is imported from here, so whatever only a question needs belongs in answers.ts.

import { watchBoot } from './core/boot.ts';
import { probeElement } from './core/dom.ts';
import { ask, loadAnswers } from './core/loader.ts';
import './core/scripts.ts';
import './collectors/errors/watch.ts';
import './collectors/forms/submits.ts';
import './collectors/http/client.ts';
import './collectors/http/fetch.ts';
import './collectors/http/xhr.ts';
import './collectors/router/guards.ts';
import './collectors/queries/clients.ts';
import './collectors/stores/ngrx.ts';
import './collectors/stores/redux.ts';
import './collectors/stores/signal-stores.ts';
import './collectors/performance/ticks.ts';
import './collectors/performance/destroyed.ts';
import './collectors/performance/startup.ts';
import './collectors/performance/observers.ts';
import './collectors/timeline/inputs.ts';
import { connect } from './core/link.ts';
import { kept } from './core/settings.ts';

Object.defineProperty(globalThis, '__orielProbe', {
  value: Object.assign(ask, { loadAnswers }),
  configurable: true,
});
watchBoot();
// A recording that goes on from the last document must see this one boot.
if (kept.cycles || kept.pipes || kept.subscriptions) loadAnswers();
// Oriel's proxy loads the probe with a script element. Its browser needs none, and calls `ask` itself.
if (probeElement) {
  probeElement.remove();
  connect(probeElement);
}
