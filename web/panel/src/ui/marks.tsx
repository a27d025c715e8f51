// The small signs that every view shares.

import type { JSX } from 'preact';
import { duration, millis } from '../format.ts';
import { isOpen } from '../state/traffic.ts';
import { ticking } from '../state/waiting.ts';
import type { Row } from '../types.ts';
import { colourOf } from './colours.ts';
import { Icon } from './Icon.tsx';

export function Server({ name }: { name: string }): JSX.Element {
  return (
    <span class="server" style={colourOf(name)} title={name}>
      <span class="clip">{name}</span>
    </span>
  );
}

export const hasOutcome = ({ kind }: Row): boolean => kind === 'call' || kind === 'http';

export function Badge({ row }: { row: Row }): JSX.Element | null {
  if (!hasOutcome(row)) return null;
  // A version probe that is refused is how negotiation works.
  const isExpected = row.status === 'error' && !row.failed;
  return (
    <span class="badge" data-status={isExpected ? 'cancelled' : row.status}>
      {isExpected ? 'declined' : row.status}
    </span>
  );
}

export function Direction({ row }: { row: Row }): JSX.Element {
  const [name, label] =
    row.kind === 'stderr'
      ? (['log', 'stderr'] as const)
      : row.from === 'client'
        ? (['toServer', 'client to server'] as const)
        : (['toClient', 'server to client'] as const);
  return (
    <span class="direction" role="img" aria-label={label} title={label}>
      <Icon name={name} />
    </span>
  );
}

/** How long a call took, or has taken so far. A component that reads an open call's is drawn at each tick. */
export const lasted = (row: Row): number =>
  row.durationMs ?? (isOpen(row) ? Math.max(0, ticking() - millis(row.startedAt)) : 0);

export function Duration({ row }: { row: Row }): JSX.Element {
  return <>{hasOutcome(row) && duration(lasted(row))}</>;
}
