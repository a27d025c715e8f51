import type { JSX } from 'preact';
import { jsonPath, nameOf } from '../format.ts';
import { ask } from '../state/api.ts';
import type { Call } from '../state/call.ts';
import { useLoaded } from '../state/load.ts';
import { href } from '../state/route.ts';
import { isOpen } from '../state/traffic.ts';
import type { Comparison, Row } from '../types.ts';
import { Badge, Duration } from '../ui/marks.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { Empty } from '../ui/Text.tsx';
import { summaryOf } from './Payload.tsx';

interface Diff {
  left: Row;
  right: Row;
  request: Comparison;
  response: Comparison;
}

export function Compare({ call, otherId }: { call: Call; otherId: number }): JSX.Element {
  const { value, error } = useLoaded(`${call.id} ${otherId}`, {
    load: (signal) => ask<Diff>('diff', { left: call.id, right: otherId }, signal),
    isFinal: ({ left, right }) => !isOpen(left) && !isOpen(right),
  });
  if (!value) return <Empty>{error ?? 'Comparing…'}</Empty>;
  return (
    <Scroll>
      <table class="diff" aria-label="Differences">
        <thead>
          <tr>
            <th scope="col">Path</th>
            {[value.left, value.right].map((row) => (
              <th key={row.id} scope="col">
                <a href={href({ call: String(row.id), diff: undefined })}>{`#${row.id} ${nameOf(row)}`}</a>{' '}
                <Badge row={row} />{' '}
                <span class="muted nowrap">
                  <Duration row={row} />
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <Changes title="Request" comparison={value.request} />
        <Changes title="Response" comparison={value.response} />
      </table>
    </Scroll>
  );
}

function Changes({ title, comparison }: { title: string; comparison: Comparison }): JSX.Element {
  return (
    <tbody>
      <tr>
        <th class="diff-part" scope="rowgroup" colSpan={3}>
          {title} <span class="muted">{summaryOf(comparison)}</span>
        </th>
      </tr>
      {comparison.changes.map(({ kind, path, left, right }) => (
        <tr key={jsonPath(path)}>
          <th scope="row">{jsonPath(path)}</th>
          <ChangedValues isMasked={kind === 'masked'} left={left} right={right} />
        </tr>
      ))}
    </tbody>
  );
}

export function ChangedValues(props: {
  isMasked: boolean;
  left: string | null;
  right: string | null;
}): JSX.Element {
  const { isMasked, left, right } = props;
  if (isMasked) {
    return (
      <td class="muted" colSpan={2}>
        Masked values are not compared.
      </td>
    );
  }
  return (
    <>
      <td data-change={left === null ? undefined : 'removed'}>{left ?? <span class="muted">absent</span>}</td>
      <td data-change={right === null ? undefined : 'added'}>{right ?? <span class="muted">absent</span>}</td>
    </>
  );
}
