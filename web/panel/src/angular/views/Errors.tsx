import type { JSX } from 'preact';
import { exactClock } from '../../format.ts';
import { Browse, type Column, fileOf } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Answer, Detail, Parts, Status } from '../parts/frame.tsx';
import { Linked } from '../parts/links.tsx';
import { useTool } from '../tools.ts';

export interface Fault {
  id: string;
  ngCode?: string;
  message: string;
  count: number;
  component?: string;
  at?: string;
}

interface Line {
  level: string;
  text: string;
  time: number;
  at?: string;
}

export const Errors = (): JSX.Element => (
  <Parts
    title="Errors"
    parts={[
      [undefined, 'Errors', Faults],
      ['console', 'Console', Console],
    ]}
  />
);

const FAULT_COLUMNS: Column<Fault>[] = [
  ['Times', 'w50', ({ count }) => <Status is={count} tone="error" />],
  ['Message', 'grow', ({ message }) => message.slice(0, 300)],
  ['Component', 'w90 muted minor', ({ component }) => component],
  ['Source', 'w160 muted minor', ({ at }) => fileOf(at)],
];

interface FaultListProps {
  tool: string;
  empty: string;
  detail: (fault: Fault) => JSX.Element;
}

export function FaultList({ tool, ...shown }: FaultListProps): JSX.Element {
  return (
    <Answer of={useTool<{ total: number; errors: Fault[] }>(tool, { limit: 100 })}>
      {({ total, errors }) => (
        <Browse
          label="Errors"
          rows={errors}
          total={total}
          idOf={({ id }) => id}
          columns={FAULT_COLUMNS}
          {...shown}
        />
      )}
    </Answer>
  );
}

const Faults = (): JSX.Element => (
  <FaultList
    tool="list_errors"
    empty="The page has had no errors."
    detail={(fault) => <Explained fault={fault} />}
  />
);

function Explained({ fault }: { fault: Fault }): JSX.Element {
  const { value } = useTool<Fault>('explain_error', { id: fault.id }, 'once');
  return <FaultDetail fault={{ ...value, ...fault }} />;
}

export function FaultDetail({ fault }: { fault: Fault }): JSX.Element {
  return (
    <Detail title={fault.ngCode ?? 'Error'} at={fault.at}>
      <pre class="alert">
        <Linked text={fault.message} />
      </pre>
      <Facts of={fault} without={['id', 'ngCode', 'message', 'at']} />
    </Detail>
  );
}

const LINE_COLUMNS: Column<Line>[] = [
  ['Time', 'w90 muted', ({ time }) => exactClock(time)],
  ['Level', 'w50', ({ level }) => <Status is={level} />],
  ['Text', 'grow', ({ text }) => <code>{text.slice(0, 300)}</code>],
];

/** Lines of one millisecond are told apart by their order, oldest first. */
function withIds(lines: Line[]): (Line & { id: string })[] {
  return lines.map((line, at) => ({
    ...line,
    id: `${line.time}.${lines.findLastIndex(({ time }) => time === line.time) - at}`,
  }));
}

function Console(): JSX.Element {
  return (
    <Answer of={useTool<{ total: number; messages: Line[] }>('list_console', { limit: 200 })}>
      {({ total, messages }) => (
        <Browse
          label="Console lines"
          rows={withIds(messages)}
          total={total}
          idOf={({ id }) => id}
          columns={LINE_COLUMNS}
          hasFailed={({ level }) => level === 'error'}
          empty="The page has logged nothing."
          detail={({ level, text, at }) => (
            <Detail title={`console.${level}`} at={at}>
              <pre>
                <Linked text={text} />
              </pre>
            </Detail>
          )}
        />
      )}
    </Answer>
  );
}
