// How two results differ, for comparing sessions and for sending a call again.

import type { JSX } from 'preact';
import { ChangedValues } from '../drawer/Compare.tsx';
import { counted } from '../format.ts';

export interface Difference {
  changes?: { path: string; left: string | null; right: string | null }[];
  omitted?: number;
  notCompared?: string[];
}

/** Rows for a table of class `diff`. */
export function Changes({ difference }: { difference: Difference }): JSX.Element {
  const { changes = [], omitted, notCompared = [] } = difference;
  return (
    <>
      {changes.map(({ path, left, right }) => (
        <tr key={path}>
          <th scope="row">{path}</th>
          <ChangedValues isMasked={false} left={left} right={right} />
        </tr>
      ))}
      {notCompared.map((path) => (
        <tr key={path}>
          <th scope="row">{path}</th>
          <ChangedValues isMasked left={null} right={null} />
        </tr>
      ))}
      {omitted && (
        <tr>
          <td class="muted" colSpan={3}>{`And ${counted(omitted, 'more change')}.`}</td>
        </tr>
      )}
    </>
  );
}
