// Turns the profiler's events into the frames of one cycle.

import type { Private } from '../../core/safe.ts';
import { now } from '../../core/safe.ts';
import { defOf } from './hooks.ts';

export interface Frame {
  /** `component`, `afterRender`, `listener`, `devCheck` or a lifecycle hook's name. */
  kind: string;
  target: Private;
  start: number;
  ms: number;
  /** Of the frames directly inside it. */
  innerMs: number;
  depth: number;
  /** A component's template was updated in it. */
  isCheck?: boolean;
}

// The events that open a span. The next number closes it.
const CREATE = 0;
export const UPDATE = 2;
export const HOOK = 4;
export const LISTENER = 6;
const AFTER_RENDER = 16;
const COMPONENT = 18;
/** From 19.2, Angular says where each component's subtree begins and ends. */
export const TICK = 12;

function hookName(code: Private): string {
  const name = code?.name ?? '';
  // Angular calls ngOnChanges through a function of its own.
  return /^ng[A-Z]/.test(name) ? name : name.includes('OnChanges') ? 'ngOnChanges' : 'hook';
}

export class Frames {
  /** Each after those inside it. */
  readonly done: Frame[] = [];
  readonly #open: (Frame & { event: number })[] = [];
  readonly #isNested: boolean;
  #lastComponent: unknown;

  constructor(isNested: boolean) {
    this.#isNested = isNested;
  }

  begin(event: number, kind: string, target?: unknown): void {
    this.#open.push({ event, kind, target, start: now(), ms: 0, innerMs: 0, depth: this.#open.length });
  }

  end(event: number): void {
    // An error may have skipped the ends of those inside it.
    const at = this.#open.findLastIndex((it) => it.event === event);
    if (at < 0) return;
    const [frame] = this.#open.splice(at);
    // Angular passes through a component that it does not check.
    if (!frame || (event === COMPONENT && !frame.target && !this.#holdsFrames(frame))) return;
    frame.ms = now() - frame.start;
    const parent = this.#open.at(-1);
    if (parent) parent.innerMs += frame.ms;
    this.done.push(frame);
  }

  #holdsFrames(frame: Frame): boolean {
    const last = this.done.at(-1);
    return Boolean(last && last.depth > frame.depth);
  }

  take(event: number, target: Private, code: Private): void {
    const top = this.#open.at(-1);
    if (event === COMPONENT) this.begin(event, 'component');
    else if (event === AFTER_RENDER) this.begin(event, 'afterRender');
    else if (event === HOOK) this.begin(event, hookName(code), target);
    else if (event === LISTENER) this.begin(event, 'listener', target);
    else if (event === CREATE || event === UPDATE) this.#template(event, target, top);
    else if (event % 2) {
      const count = this.done.length;
      this.end(event - 1);
      const ended = this.done[count];
      if (ended && event === COMPONENT + 1) ended.target = target;
    }
  }

  #template(event: number, context: unknown, top?: Frame & { event: number }): void {
    const isComponent = defOf(context)?.template;
    if (isComponent) this.#lastComponent = context;
    // A block's template is part of its component's frame, and any mark keeps that frame.
    if (top?.event === COMPONENT) top.target ??= true;
    else if (isComponent || (!this.#isNested && this.#lastComponent))
      this.begin(event, 'component', this.#lastComponent);
    const frame = this.#open.at(-1);
    if (frame && isComponent && event === UPDATE) frame.isCheck = true;
  }
}
