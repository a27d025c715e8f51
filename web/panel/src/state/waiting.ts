import { effect, type ReadonlySignal, signal } from '@preact/signals';

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Resolves when any of the signals next changes. */
export function changeOf(signals: ReadonlySignal<unknown>[]): Promise<void> {
  return new Promise((resolve) => {
    const before = signals.map((it) => it.peek());
    const stop = effect(() => {
      if (signals.every((it, index) => it.value === before[index])) return;
      stop();
      resolve();
    });
  });
}

let ticker: number | undefined;

/** The time. It ticks only while something on screen reads it. */
export const now = signal(Date.now(), {
  watched() {
    ticker = setInterval(() => {
      now.value = Date.now();
    }, 100);
  },
  unwatched: () => clearInterval(ticker),
});

/** Reads the time, and draws the reader again at each tick. */
export const ticking = (): number => Math.max(now.value, Date.now());
