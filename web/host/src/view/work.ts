// What a view has yet to do. Its callbacks are never wrapped, which would change their stacks and where
// their errors go: each gets a twin that only keeps count.

import type { View } from '../../../locator/src/dom/tree.ts';

interface Timer {
  delay: number;
  repeats: boolean;
  startedAt: number;
  twin: number;
}

/** Longer timers are request timeouts and the like. */
const NOTABLE_TIMER_MS = 10_000;
const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

export class Work {
  /** Rises with every sign of life. */
  changes = 0;
  #changedAt = 0;
  readonly #view: View;
  readonly #roots: (Document | ShadowRoot)[] = [];
  readonly #timers = new Map<number, Timer>();
  readonly #frames = new Map<number, number>();

  constructor(view: View) {
    this.#view = view;
    this.#watchTimers();
    this.#watchFrames();
    this.#watchTrees();
    view.addEventListener('resize', () => this.changed());
    view.addEventListener('scroll', () => this.changed(), true);
    // React does long renders in slices, each started by a message to itself.
    const port = view.MessagePort?.prototype;
    if (port) port.postMessage = after(port.postMessage, () => this.changes++);
  }

  changed(): void {
    this.changes++;
    this.#changedAt = performance.now();
  }

  /** Timers of up to `horizon` ms count. */
  pending(horizon: number): string[] {
    const { document } = this.#view;
    const timers = [...this.#timers.values()].filter((timer) => this.#counts(timer, horizon));
    const animations = this.#animations().filter((it) => !isEndless(it));
    return unique([
      document.readyState !== 'complete' && 'the document loading',
      document.fonts?.status === 'loading' && 'a font loading',
      this.#frames.size > 0 && 'a requestAnimationFrame callback',
      ...timers.map(describeTimer),
      ...animations.map(describeAnimation),
    ]);
  }

  /** What is going on, and is not waited for. */
  ignored(horizon: number): string[] {
    const timers = [...this.#timers.values()].filter(({ delay }) => delay <= NOTABLE_TIMER_MS);
    return unique([
      ...timers.filter((timer) => !this.#counts(timer, horizon)).map(describeTimer),
      ...this.#animations().filter(isEndless).map(describeAnimation),
    ]);
  }

  /** An interval never ends, so a quick one counts until it has long changed nothing. */
  #counts({ delay, repeats, startedAt }: Timer, horizon: number): boolean {
    if (!repeats) return delay <= horizon;
    return delay <= horizon / 2 && performance.now() - Math.max(startedAt, this.#changedAt) < horizon;
  }

  #animations(): Animation[] {
    const all = this.#roots.flatMap((root) => root.getAnimations?.() ?? []);
    return all.filter(
      ({ playState, timeline }) => playState === 'running' && timeline === this.#view.document.timeline,
    );
  }

  #watchTimers(): void {
    const view = this.#view as Window;
    const [start, stop] = [view.setTimeout.bind(view), view.clearTimeout.bind(view)];
    const started = (repeats: boolean) => (id: number, _callback: unknown, asked?: unknown) => {
      const delay = Math.max(Number(asked) || 0, 0);
      const fired = (): void => {
        this.#timers.delete(id);
        this.changes++;
      };
      this.#timers.set(id, {
        delay,
        repeats,
        startedAt: performance.now(),
        twin: repeats ? 0 : start(fired, delay),
      });
    };
    const cleared = (_: unknown, id?: number): void => {
      stop(this.#timers.get(Number(id))?.twin);
      this.#timers.delete(Number(id));
    };
    view.setTimeout = after(view.setTimeout, started(false));
    view.setInterval = after(view.setInterval, started(true));
    view.clearTimeout = after(view.clearTimeout, cleared);
    view.clearInterval = after(view.clearInterval, cleared);
  }

  #watchFrames(): void {
    const view = this.#view;
    const [request, cancel] = [view.requestAnimationFrame.bind(view), view.cancelAnimationFrame.bind(view)];
    view.requestAnimationFrame = after(view.requestAnimationFrame, (id) => {
      const drawn = (): void => {
        this.#frames.delete(id);
        this.changed();
      };
      this.#frames.set(id, request(drawn));
    });
    view.cancelAnimationFrame = after(view.cancelAnimationFrame, (_, id) => {
      cancel(this.#frames.get(id) ?? 0);
      this.#frames.delete(id);
    });
  }

  #watchTrees(): void {
    const observer = new this.#view.MutationObserver(() => this.changed());
    const watch = <T extends Document | ShadowRoot>(root: T): T => {
      observer.observe(root, EVERYTHING);
      this.#roots.push(root);
      return root;
    };
    watch(this.#view.document);
    const { prototype } = this.#view.Element;
    const attach = prototype.attachShadow;
    // A closed root could be neither read nor clicked.
    prototype.attachShadow = function (this: Element, options: ShadowRootInit): ShadowRoot {
      return watch(attach.call(this, { ...options, mode: 'open' }));
    };
  }
}

/** `original`, followed by `then`, which gets its result and arguments. */
function after<F extends (...args: never[]) => unknown>(
  original: F,
  then: (result: ReturnType<F>, ...args: Parameters<F>) => unknown,
): F {
  return new Proxy(original, {
    apply(target, self, args: Parameters<F>) {
      const result = Reflect.apply(target, self, args) as ReturnType<F>;
      then(result, ...args);
      return result;
    },
  });
}

const unique = (items: (string | false)[]): string[] =>
  [...new Set(items)].filter((it) => it !== false).slice(0, 8);

const isEndless = (animation: Animation): boolean =>
  animation.effect?.getComputedTiming().endTime === Infinity;

const describeTimer = ({ delay, repeats }: Timer): string =>
  `a ${Math.round(delay)} ms ${repeats ? 'interval' : 'timer'}`;

function describeAnimation(animation: Animation): string {
  const { animationName, transitionProperty } = animation as CSSAnimation & CSSTransition;
  return `the CSS animation ${animationName ?? transitionProperty ?? animation.id}`.trim();
}
