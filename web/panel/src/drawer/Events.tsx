import type { JSX } from 'preact';
import { counted, duration, millis, nameOf } from '../format.ts';
import type { Call } from '../state/call.ts';
import { hrefWithin } from '../state/scope.ts';
import type { Row } from '../types.ts';
import { Badge } from '../ui/marks.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { LongText } from '../ui/Text.tsx';

/** Progress, cancellation and follow-ups, among what the server logged meanwhile. */
export function Events({ call }: { call: Call }): JSX.Element {
  const start = millis(call.startedAt);
  const events = [
    ...call.related.map((row) => ({ at: millis(row.startedAt), row, text: row.error ?? row.preview })),
    ...call.stderr.map(({ at, text }) => ({ at: millis(at), row: undefined, text })),
  ].sort((a, b) => a.at - b.at);
  const omitted = (call.relatedOmitted ?? 0) + (call.stderrOmitted ?? 0);
  return (
    <Scroll look="tab-body">
      <table class="events" aria-label="Events during the call">
        <tbody>
          {events.map(({ at, row, text }, index) => (
            <tr key={index}>
              <td class="muted nowrap">{`${at < start ? '−' : '+'}${duration(Math.abs(at - start))}`}</td>
              <th scope="row">
                {row ? <a href={hrefWithin({ call: String(row.id) })}>{nameOf(row)}</a> : 'stderr'}{' '}
                {row && <Badge row={row} />}
              </th>
              <td>{(row && progressOf(row)) ?? <LongText text={text} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {omitted > 0 && <p class="note">{`${counted(omitted, 'more event')} can be found in the stream.`}</p>}
    </Scroll>
  );
}

function progressOf({ method, preview }: Row): JSX.Element | undefined {
  const number = (name: string): number =>
    Number(new RegExp(`[{,]"${name}": ?([\\d.eE+-]+)`).exec(preview)?.[1]);
  const [progress, total] = [number('progress'), number('total')];
  if (method !== 'notifications/progress' || !(total > 0 && progress >= 0)) return undefined;
  return (
    <>
      <progress aria-label="Progress" value={progress} max={total} /> {`${progress} of ${total} `}
      {/"message": ?"((?:[^"\\]|\\.)*)/.exec(preview)?.[1]}
    </>
  );
}
