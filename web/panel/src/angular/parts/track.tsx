import type { JSX } from 'preact';
import { duration, percent } from '../../format.ts';
import type { Column } from './Browse.tsx';

interface Moment {
  start: number;
  ms?: number;
  failed?: boolean;
  /** One of the palette's colours. */
  series?: number;
}

export const meter = (share: number, isBad = false): JSX.Element => (
  <span class="bar" data-status={isBad ? 'error' : undefined} style={{ width: percent(share || 0) }} />
);

/** A column that puts every row on one time axis. */
export function trackOf<T>(rows: T[], momentOf: (row: T) => Moment): Column<T> {
  const moments = rows.map(momentOf);
  const from = Math.min(...moments.map(({ start }) => start));
  const length = Math.max(1, ...moments.map(({ start, ms = 0 }) => start + ms - from));
  return [
    `Over ${duration(length)}`,
    'ng-track',
    (row) => {
      const { start, ms = 0, failed, series = 0 } = momentOf(row);
      const style = {
        '--server': `var(--series-${series})`,
        left: percent((start - from) / length),
        width: percent(ms / length),
      };
      return <span class="bar" data-status={failed ? 'error' : undefined} style={style} />;
    },
  ];
}
