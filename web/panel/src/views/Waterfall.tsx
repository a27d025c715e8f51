import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { duration, nameOf, percent } from '../format.ts';
import { scopeSpan } from '../shell/ActivityStrip.tsx';
import { useKeys } from '../shell/keys.ts';
import type { Feed } from '../state/feed.ts';
import type { Entry, Span } from '../types.ts';
import { Bar, clamp, drag, shareOf, spanOf, Ticks, ticksOf, useSize } from '../ui/axis.tsx';
import { Button } from '../ui/Button.tsx';
import { Direction, Duration, hasOutcome, lasted, Server } from '../ui/marks.tsx';
import { EntryList } from './EntryList.tsx';

const ZOOM_STEP = 1.6;
const MIN_SPAN_MS = 0.1;
const MIN_DRAG_PIXELS = 4;

/** Leaves room at the right for the last bar's label. */
const padded = ([from, to]: Span): Span => [from - (to - from) * 0.01, to + (to - from) * 0.1];

/** The axis fits the rows in view until the user zooms or pans; then the rows follow the axis. */
export function Waterfall({ feed }: { feed: Feed }): JSX.Element {
  const all = feed.entries.value;
  const calls = useMemo(() => all.filter(hasOutcome), [all]);
  const [visible, setVisible] = useState<Entry[]>([]);
  const [chosen, setChosen] = useState<Span>();
  const [axis, wasDragged] = [useRef<HTMLDivElement>(null), useRef(false)];
  const { width } = useSize(axis);

  const whole = spanOf(calls);
  const span = chosen ?? padded(spanOf(visible));
  const [from, to] = span;
  const length = to - from;
  const shown = chosen
    ? calls.filter((call) => call.start <= to && call.start + lasted(call) >= from)
    : calls;
  const ticks =
    calls.length > 0 ? ticksOf(span, Math.min(scopeSpan.value?.[0] ?? Infinity, whole[0]), width) : [];

  useLayoutEffect(() => setChosen(undefined), [feed]);
  useLayoutEffect(() => {
    if (chosen && from < whole[0]) feed.extend('older');
    else if (chosen && to > whole[1]) feed.extend('newer');
  }, [chosen]);

  function show(start: number, wanted: number): void {
    feed.isFollowing.value = false;
    const first = clamp(start, whole[0] - wanted * 0.9, whole[1] - wanted * 0.1);
    setChosen([first, first + wanted]);
  }
  function zoom(factor: number, pivot = 0.5): void {
    const wanted = clamp(length / factor, MIN_SPAN_MS, Math.max(length, 3 * (whole[1] - whole[0])));
    show(from + (length - wanted) * pivot, wanted);
  }
  const pan = (share: number): void => show(from + length * share, length);
  const fit = (): void => setChosen(undefined);
  const [zoomIn, zoomOut] = [() => zoom(ZOOM_STEP), () => zoom(1 / ZOOM_STEP)];
  useKeys({
    '+': zoomIn,
    '=': zoomIn,
    '-': zoomOut,
    0: fit,
    ArrowLeft: () => pan(-0.15),
    ArrowRight: () => pan(0.15),
  });

  function onWheel(event: WheelEvent): void {
    const box = axis.current?.getBoundingClientRect();
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!box || !(event.ctrlKey || event.metaKey || isSideways)) return;
    event.preventDefault();
    if (isSideways) pan((event.deltaX || event.deltaY) / width);
    else zoom(2 ** (-clamp(event.deltaY, -40, 40) / 80), clamp((event.clientX - box.left) / width, 0, 1));
  }

  function onPointerDown(press: PointerEvent): void {
    wasDragged.current = false;
    drag(press, ({ clientX }) => {
      wasDragged.current ||= Math.abs(clientX - press.clientX) >= MIN_DRAG_PIXELS;
      if (wasDragged.current) pan((press.clientX - clientX) / width);
    });
  }

  return (
    <div class="waterfall">
      <div class="toolbar">
        <Button icon="minus" label="Zoom out (−)" onClick={zoomOut} />
        <Button icon="plus" label="Zoom in (+)" onClick={zoomIn} />
        <Button label="Fit the axis to the rows in view (0)" pressed={!chosen} onClick={fit}>
          Fit rows
        </Button>
        <output class="muted nowrap" aria-live="off">{`${duration(length)} across`}</output>
        <span class="spacer" />
        <span class="muted hint">Drag to pan · Ctrl-scroll or pinch to zoom</span>
      </div>
      <div
        class="waterfall-chart"
        onWheel={onWheel}
        onPointerDown={onPointerDown}
        onClickCapture={(event) => wasDragged.current && event.stopPropagation()}
      >
        <div class="row heads" aria-hidden="true">
          <span class="c-server">Server</span>
          <span class="c-name">Name</span>
          <div class="c-track" ref={axis}>
            <Ticks ticks={ticks} />
          </div>
        </div>
        <div class="gridlines" style={{ left: `${axis.current?.offsetLeft ?? 0}px`, width: `${width}px` }}>
          <Ticks ticks={ticks} labelled={false} />
        </div>
        <EntryList
          feed={feed}
          label="Calls on a time axis"
          entries={shown}
          isExcerpt={chosen !== undefined}
          onVisible={chosen ? undefined : setVisible}
          draw={(entry) => <Cells entry={entry} span={span} width={width} />}
        />
      </div>
    </div>
  );
}

const LABEL_PIXELS = { short: 60, withStatus: 120 };

function Cells({ entry, span, width }: { entry: Entry; span: Span; width: number }): JSX.Element {
  const [start, end] = [shareOf(entry.start, span), shareOf(entry.start + lasted(entry), span)];
  const room = LABEL_PIXELS[entry.status === 'ok' ? 'short' : 'withStatus'] / width;
  const place =
    end < 1 - room ? { left: percent(Math.max(0, end)) } : { right: percent(start > room ? 1 - start : 0) };
  return (
    <>
      <span class="c-server">
        <Server name={entry.server} />
      </span>
      <span class="c-name" title={entry.error ?? entry.preview}>
        <Direction row={entry} />
        <span class="clip">{nameOf(entry)}</span>
      </span>
      <span class="c-track">
        <Bar entry={entry} span={span} />
        <span class={entry.failed ? 'bar-label failed' : 'bar-label'} style={place}>
          <Duration row={entry} />
          {entry.status !== 'ok' && ` ${entry.status}`}
        </span>
      </span>
    </>
  );
}
