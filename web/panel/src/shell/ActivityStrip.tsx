// Calls over time, for the whole scope. Dragging across it picks a time range.

import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { counted, millis, percent, when } from '../format.ts';
import { useAnswer } from '../state/load.ts';
import { route } from '../state/route.ts';
import { edits, goWithin, scope } from '../state/scope.ts';
import { feed } from '../state/traffic.ts';
import type { Activity, Span } from '../types.ts';
import { clamp, drag, shareOf } from '../ui/axis.tsx';

/** When the scope's first and last calls began. */
export const scopeSpan = signal<Span>();

const MIN_DRAG_PIXELS = 4;

export function ActivityStrip(): JSX.Element {
  const body =
    scope.value === undefined || !feed.value ? undefined : { filters: [scope.value], edits: edits.value };
  const activity = useAnswer<Activity | null>('activity', body).value;
  const [dragged, setDragged] = useState<Span>();
  const span: Span | undefined = activity ? [millis(activity.from), millis(activity.to)] : undefined;
  useLayoutEffect(() => {
    scopeSpan.value = span;
  }, [activity?.from, activity?.to]);
  if (!activity || !span) return <div class="activity" />;

  const { buckets } = activity;
  const most = Math.max(...buckets.map(({ calls }) => calls));
  const total = (key: 'calls' | 'failures'): number => buckets.reduce((sum, bucket) => sum + bucket[key], 0);
  const columns = (key: 'calls' | 'failures'): string =>
    buckets
      .map((bucket, x) =>
        bucket[key] ? `M${x} 1h.8v-${Math.max(0.12, bucket[key] / most).toFixed(3)}h-.8z` : '',
      )
      .join('');
  const [since = NaN, until = NaN] = [route.value.since, route.value.until].map((time) =>
    Date.parse(time ?? ''),
  );
  const range = dragged ?? (since < until ? [since, until] : undefined);
  const [left = 0, right = 0] = range?.map((time) => clamp(shareOf(time, span), 0, 1)) ?? [];

  const onPointerDown = (press: PointerEvent): void => {
    const box = (press.currentTarget as Element).getBoundingClientRect();
    const timeAt = (x: number): number =>
      span[0] + clamp((x - box.left) / box.width, 0, 1) * (span[1] - span[0]);
    let picked: Span | undefined;
    const onMove = ({ clientX }: PointerEvent): void => {
      if (!picked && Math.abs(clientX - press.clientX) < MIN_DRAG_PIXELS) return;
      picked = [timeAt(Math.min(clientX, press.clientX)), timeAt(Math.max(clientX, press.clientX)) + 1];
      setDragged(picked);
    };
    drag(press, onMove, () => {
      const [since, until] = picked?.map((time) => new Date(time).toISOString()) ?? [];
      goWithin({ since, until });
      setDragged(undefined);
    });
  };

  return (
    <div class="activity">
      <div class="activity-sum">
        <strong>{counted(total('calls'), 'call')}</strong>
        {total('failures') > 0 && (
          <span class="failed">{counted(total('failures'), 'failed', 'failed')}</span>
        )}
      </div>
      <span class="activity-time">{when(span[0])}</span>
      <div
        class="activity-chart"
        title="Drag to pick a time range; click to clear it"
        onPointerDown={onPointerDown}
      >
        <svg
          viewBox={`0 0 ${buckets.length} 1`}
          preserveAspectRatio="none"
          role="img"
          aria-label="Calls over time"
        >
          <path d={columns('calls')} />
          <path class="failed" d={columns('failures')} />
        </svg>
        {range && (
          <div class="activity-range" style={{ left: percent(left), width: percent(right - left) }} />
        )}
      </div>
      <span class="activity-time">{when(span[1])}</span>
    </div>
  );
}
