// Time axes, and bars on them.

import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { percent } from '../format.ts';
import { isOpen } from '../state/traffic.ts';
import { ticking } from '../state/waiting.ts';
import type { Entry, Span } from '../types.ts';
import { colourOf } from './colours.ts';
import { hasOutcome, lasted } from './marks.tsx';

const TICK_PIXELS = 90;
const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const UNITS: [number, string][] = [
  [DAY, 'd'],
  [HOUR, 'h'],
  [MINUTE, 'min'],
  [SECOND, 's'],
  [1, 'ms'],
];

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(high, Math.max(low, value));
export const shareOf = (time: number, [from, to]: Span): number => (time - from) / (to - from);

/** From the first start to the last end. A subscription is meant to stay open, so it does not stretch it. */
export function spanOf(entries: Entry[], ...times: number[]): Span {
  let [from, to] = [Math.min(...times), Math.max(...times)];
  for (const entry of entries) {
    const runs = entry.status === 'pending' && isOpen(entry) && !entry.marks?.includes('subscription');
    from = Math.min(from, entry.start);
    to = Math.max(to, runs ? ticking() : entry.start + (entry.durationMs ?? 0));
  }
  return from <= to ? [from, Math.max(to, from + 1)] : [0, 1];
}

export interface Tick {
  share: number;
  text: string;
}

/** Round times since `origin`. */
export function ticksOf(span: Span, origin: number, width: number): Tick[] {
  const least = ((span[1] - span[0]) * TICK_PIXELS) / Math.max(width, TICK_PIXELS);
  const [stepUnit = 1] = UNITS.find(([unit]) => unit <= least * 2) ?? [];
  const power = 10 ** Math.floor(Math.log10(least / stepUnit)) * stepUnit;
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  const [unit, name] = UNITS.find(([it]) => it <= Math.max(stepUnit, Math.min(SECOND, span[1] - origin))) ?? [
    1,
    'ms',
  ];
  const ticks: Tick[] = [];
  for (let index = Math.ceil((span[0] - origin) / step); origin + index * step <= span[1]; index++) {
    const text = index === 0 ? '0' : `${Number(((index * step) / unit).toFixed(6))} ${name}`;
    const share = shareOf(origin + index * step, span);
    if ((1 - share) * width > TICK_PIXELS / 2) ticks.push({ share, text });
  }
  return ticks;
}

export function Ticks({ ticks, labelled = true }: { ticks: Tick[]; labelled?: boolean }): JSX.Element {
  return (
    <div class="ticks" aria-hidden="true">
      {ticks.map(({ share, text }) => (
        <span key={text} style={{ left: percent(share) }}>
          {labelled && text}
        </span>
      ))}
    </div>
  );
}

export function Bar({ entry, span }: { entry: Entry; span: Span }): JSX.Element | null {
  const [from, to] = [shareOf(entry.start, span), shareOf(entry.start + lasted(entry), span)];
  if (to < 0 || from > 1) return null;
  return (
    <span
      class={hasOutcome(entry) ? 'bar' : 'bar instant'}
      data-status={entry.failed || entry.status !== 'error' ? entry.status : undefined}
      style={{
        ...colourOf(entry.server),
        left: percent(Math.max(0, from)),
        width: percent(Math.min(1, to) - Math.max(0, from)),
      }}
    />
  );
}

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observed = element.current;
    if (!observed) return;
    const measure = (): void => setSize({ width: observed.clientWidth, height: observed.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(observed);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Follows the pointer from a press until its release. */
export function drag(press: PointerEvent, onMove: (move: PointerEvent) => void, onEnd?: () => void): void {
  if (press.button !== 0) return;
  const control = new AbortController();
  const end = (): void => {
    control.abort();
    onEnd?.();
  };
  addEventListener('pointermove', onMove, control);
  addEventListener('pointerup', end, control);
  addEventListener('pointercancel', end, control);
}
