// Runs in the page before the app boots. A collector registers its hooks and questions as it is imported.

import { hasDom } from './core/dom.ts';
import './collectors/page.ts';
import './collectors/components.ts';
import './collectors/errors.ts';
import './collectors/forms.ts';
import './collectors/http.ts';
import './collectors/hydration.ts';
import './collectors/analog.ts';
import './collectors/input.ts';
import './collectors/blocks.ts';
import './collectors/marks.ts';
import './collectors/picker.ts';
import './collectors/providers.ts';
import './collectors/router.ts';
import './collectors/queries.ts';
import './collectors/signals.ts';
import './collectors/stores.ts';
import './collectors/performance/cycles.ts';
import './collectors/performance/leaks.ts';
import './collectors/performance/pipes.ts';
import './collectors/performance/vitals.ts';
import './collectors/timeline.ts';
import './collectors/accessibility.ts';
import { connectDevice } from './collectors/device.ts';
import { watchBoot } from './core/boot.ts';
import { connect } from './core/link.ts';
import { ask } from './core/questions.ts';

// Oriel's proxy loads the probe with a script element. Its browser needs none, and calls `ask` itself.
const element = hasDom ? document.currentScript : null;
element?.remove();
Object.defineProperty(globalThis, '__orielProbe', { value: ask, configurable: true });
Object.assign(ask, { connectDevice });
watchBoot();
if (element) connect(element as HTMLScriptElement);
