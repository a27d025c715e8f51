// What runs at the first question. A collector registers its questions as it is imported.

import './main.ts';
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
import { ask, loaded } from './core/loader.ts';
import { answer } from './core/questions.ts';

loaded.orielAnswer = answer;
Object.assign(ask, { connectDevice });
