// Runs in an isolated world of the frame that gets input.

import { Locator } from './prepare.ts';

Object.assign(globalThis, { orielLocator: new Locator(window) });
