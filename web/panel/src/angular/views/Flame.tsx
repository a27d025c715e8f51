import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { percent } from '../../format.ts';
import type { Span } from '../../types.ts';
import { shareOf, Ticks, ticksOf, useSize } from '../../ui/axis.tsx';
import { To, viewRoute } from '../parts/links.tsx';
import { moveFocus } from '../parts/roving.ts';

export interface Frame {
  name: string;
  kind: string;
  id?: string;
  startMs: number;
  ms: number;
  selfMs: number;
  children?: Frame[];
}

const ROW = 24;

const flatten = (frames: Frame[], depth = 0): { frame: Frame; depth: number }[] =>
  frames.flatMap((frame) => [{ frame, depth }, ...flatten(frame.children ?? [], depth + 1)]);

const labelOf = ({ name, kind }: Frame): string =>
  ['component', 'cycle', name].includes(kind) ? name : `${name}.${kind}`;
export const fine = (ms: number): string => `${Number(ms.toFixed(2))} ms`;

/** Time runs to the right, and each frame is under the one that it ran in. A click zooms to a frame. */
export function Flame({ root }: { root: Frame }): JSX.Element {
  const [chosenAt, choose] = useState(0);
  const element = useRef<HTMLDivElement>(null);
  const { width } = useSize(element);
  const all = flatten([root]);
  const chosen = all[chosenAt]?.frame ?? root;
  // A frame too short for the browser's clock has nothing to zoom to.
  const { startMs, ms } = chosen.ms > 0 ? chosen : root;
  const span: Span = [startMs, startMs + Math.max(ms, 0.1)];
  return (
    <>
      <div class="ng-axis" ref={element}>
        <Ticks ticks={ticksOf(span, 0, width)} />
      </div>
      <div
        class="ng-flame"
        role="toolbar"
        aria-label="Flame chart"
        style={{ height: `${(Math.max(...all.map(({ depth }) => depth)) + 1) * ROW}px` }}
        onKeyDown={moveFocus}
      >
        {all.map(({ frame, depth }, at) => {
          const [from, to] = [shareOf(frame.startMs, span), shareOf(frame.startMs + frame.ms, span)];
          if (frame !== chosen && (to < 0 || from >= 1)) return null;
          const [left, label] = [Math.max(0, from), `${labelOf(frame)} ${fine(frame.ms)}`];
          return (
            <button
              key={at}
              type="button"
              title={label}
              data-kind={frame.kind}
              aria-pressed={frame === chosen}
              tabIndex={frame === chosen ? 0 : -1}
              style={{ top: `${depth * ROW}px`, left: percent(left), width: percent(Math.min(1, to) - left) }}
              onClick={() => choose(at)}
            >
              <span class="clip">{label}</span>
            </button>
          );
        })}
      </div>
      <p class="ng-line" aria-live="polite">
        <strong>{labelOf(chosen)}</strong>
        <span>{fine(chosen.ms)}</span>
        <span class="muted">{fine(chosen.selfMs)} of its own</span>
        {chosen.id && <To route={viewRoute('components', chosen.id)}>Inspect</To>}
      </p>
    </>
  );
}
