// Collects facts about a view, for either runner. Rust decides what they mean.

import { markup, passwordFields } from '../../../locator/src/dom/markup.ts';
import { visibleText } from '../../../locator/src/dom/text.ts';
import { descendants, hasLayout, type View } from '../../../locator/src/dom/tree.ts';
import { selectorOf } from '../../../locator/src/near.ts';
import { type Fit, fitOf } from './fit.ts';
import { isGraphic, watchCanvases } from './graphics.ts';
import { type Looks, looksOf } from './looks.ts';
import { watchSwallowedErrors } from './swallowed.ts';
import { Work } from './work.ts';

/** What a stage tells Rust unasked. */
export type Report =
  | { type: 'ready' | 'openai' | 'flushed' }
  | { type: 'message'; message: unknown }
  | { type: 'violation' | 'load'; directive: string; blocked: string; sample?: string }
  | { type: 'console'; level: string; text: string }
  | { type: 'invalid'; field: string; reason: string }
  | { type: 'password'; value: string }
  | { type: 'error'; text: string };

/** How many messages have gone each way. Rust compares them with its own counts to see that none is in flight. */
export interface Counts {
  delivered: number;
  sent: number;
}

export interface Quiet extends Counts {
  /** Empty unless the limit was reached. */
  busy: string[];
  ignored: string[];
}

export interface Snapshot extends Partial<Looks & Fit> {
  dom: string;
  text: string;
  hasGraphics: boolean;
}

export interface Clock {
  /** Resolves after the next frame has been drawn. */
  frame(): Promise<void>;
  /** Resolves after messages posted so far have been handled. */
  turn(): Promise<void>;
}

const QUIET_FRAMES = 2;
/** With an accessor in place, this test for ChatGPT would be told yes. */
const TESTS_FOR_OPENAI = /["'`]openai["'`]\s*in\b/;

export class Inspector {
  readonly #counts: Counts = { delivered: 0, sent: 0 };
  readonly #view: View;
  readonly #work: Work;
  readonly #clock: Clock;
  readonly #report: (report: Report) => void;

  /** Must be made before the first script of `html` runs. */
  constructor(view: View, html: string, clock: Clock, report: (report: Report) => void) {
    this.#view = view;
    this.#clock = clock;
    this.#report = report;
    this.#work = new Work(view);
    reportViolations(view, report);
    watchCanvases(view);
    watchSwallowedErrors(view, (text) => report({ type: 'error', text }));
    const onInvalid = ({ target }: Event): void => {
      const field = target as HTMLInputElement;
      report({ type: 'invalid', field: selectorOf(field), reason: field.validationMessage });
    };
    view.addEventListener('invalid', onInvalid, true);
    const onInput = (event: Event): void => {
      const [field] = event.composedPath() as HTMLInputElement[];
      if (field?.type === 'password') passwordFields.add(field);
      if (field && passwordFields.has(field)) report({ type: 'password', value: field.value });
    };
    view.addEventListener('input', onInput, true);
    if (TESTS_FOR_OPENAI.test(html)) report({ type: 'openai' });
    else {
      Object.defineProperty(view, 'openai', {
        configurable: true,
        get: () => report({ type: 'openai' }),
        set: (value) => Object.defineProperty(view, 'openai', { value, writable: true }),
      });
    }
  }

  count(direction: keyof Counts): void {
    this.#counts[direction]++;
    this.#work.changed();
  }

  async settle(limitMs: number, horizonMs: number): Promise<Quiet> {
    const deadline = performance.now() + limitMs;
    let busy: string[] = [];
    for (let quietFrames = 0, frames = 0; quietFrames < QUIET_FRAMES; frames++) {
      const before = this.#work.changes;
      await this.#clock.frame();
      await this.#clock.turn();
      busy = this.#work.pending(horizonMs);
      if (!busy.length && this.#work.changes !== before) busy = ['changes to the DOM, or messages'];
      quietFrames = busy.length ? 0 : quietFrames + 1;
      if (busy.length && frames >= QUIET_FRAMES && performance.now() >= deadline) break;
    }
    return { ...this.#counts, busy, ignored: this.#work.ignored(horizonMs) };
  }

  /** Only lets messages in flight arrive. */
  async flush(): Promise<void> {
    await this.#clock.turn();
    await this.#clock.turn();
    this.#report({ type: 'flushed' });
  }

  snapshot(): Snapshot {
    const root = this.#view.document.documentElement;
    if (!root) return { dom: '', text: '', hasGraphics: false };
    const letters = new Map<string, number>();
    const text = visibleText(root, (words, { color }) =>
      letters.set(color, (letters.get(color) ?? 0) + words.length),
    );
    const elements = [...descendants(this.#view.document.body ?? root)];
    return {
      dom: markup(root),
      text,
      hasGraphics: !text && elements.some(isGraphic),
      ...(hasLayout(root) && { ...looksOf(elements, letters), ...fitOf(root, elements) }),
    };
  }
}

export function reportViolations(view: Window, report: (report: Report) => void): void {
  view.addEventListener(
    'securitypolicyviolation',
    ({ effectiveDirective: directive, blockedURI: blocked, sample }) =>
      report({ type: 'violation', directive, blocked, sample }),
    true,
  );
}
