import type { JSX } from 'preact';
import { duration, exactClock, size } from '../../format.ts';
import { Scroll } from '../../ui/Scroll.tsx';
import { NoPage } from '../NoPage.tsx';
import { Browse, type Column } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action, Ask, Input, jsonOrText } from '../parts/fields.tsx';
import { Answer, Detail, Parts, Status } from '../parts/frame.tsx';
import { type Rule, Rules } from '../parts/Rules.tsx';
import { Value } from '../parts/Value.tsx';
import { act, isOn, page, useTool } from '../tools.ts';
import { FaultDetail, FaultList } from './Errors.tsx';

interface Render {
  id: string;
  url: string;
  status?: number;
  renderMode: string;
  startedAt: string;
  ms?: number;
  serverCalls: number;
}

interface Entry {
  key: string;
  kind: string;
  bytes: number;
  url?: string;
}

export function Ssr(): JSX.Element {
  return (
    <Parts
      title="SSR"
      parts={[
        [undefined, 'Renders', Renders],
        ['hydration', 'Hydration', page.value ? Hydration : NeedsPage],
        ['state', 'TransferState', page.value ? TransferState : NeedsPage],
        ['errors', 'Server errors', ServerErrors],
        ['overrides', 'Overrides', Overrides],
      ]}
    />
  );
}

const NeedsPage = (): JSX.Element => <NoPage isBrief={false} />;
const hasFailed = ({ status = 500 }: Render): boolean => status >= 400;

const RENDER_COLUMNS: Column<Render>[] = [
  ['Time', 'w90 muted minor', ({ startedAt }) => exactClock(Date.parse(startedAt))],
  ['URL', 'grow', ({ url }) => <code>{url}</code>],
  ['Status', 'w70', (it) => <Status is={it.status ?? 'aborted'} />],
  ['Mode', 'w90', ({ renderMode }) => renderMode],
  ['Calls', 'w50 figure minor', ({ serverCalls }) => serverCalls],
  ['Took', 'w70 figure', ({ ms }) => ms !== undefined && duration(ms)],
];

function Renders(): JSX.Element {
  return (
    <Answer of={useTool<{ total: number; requests: Render[] }>('list_ssr_requests', { limit: 200 })}>
      {({ total, requests }) => (
        <Browse
          label="Renders"
          rows={requests}
          total={total}
          idOf={({ id }) => id}
          columns={RENDER_COLUMNS}
          hasFailed={hasFailed}
          empty="The server has rendered no page yet."
          detail={(it) => <OneRender render={it} />}
        />
      )}
    </Answer>
  );
}

function OneRender({ render: { id, url } }: { render: Render }): JSX.Element {
  return (
    <Detail title={url}>
      <Answer of={useTool<object>('explain_ssr_request', { id })}>
        {(it) => <Facts of={it} without={['id', 'url']} />}
      </Answer>
    </Detail>
  );
}

function Hydration(): JSX.Element {
  return (
    <>
      <div class="ng-tools">
        <Action
          tool="highlight"
          args={{ hydration: true }}
          icon="eye"
          done="Green is hydrated, orange skipped, red mismatched"
        >
          Outline in the app
        </Action>
        <Action tool="highlight" args={{ hydration: false }} done="Removed the outlines">
          Remove outlines
        </Action>
      </div>
      <Answer of={useTool<object>('hydration', {})}>
        {(it) => (
          <Scroll look="ng-sheet">
            <Facts of={it} without={['findings']} />
          </Scroll>
        )}
      </Answer>
    </>
  );
}

const ENTRY_COLUMNS: Column<Entry>[] = [
  ['Key', 'grow', ({ key, url }) => <code>{url ?? key}</code>],
  ['Kind', 'w90 muted', ({ kind }) => kind],
  ['Size', 'w70 figure', ({ bytes }) => size(bytes)],
];

function TransferState(): JSX.Element {
  return (
    <Answer
      of={useTool<{ total: number; warnings: string[]; entries: Entry[] }>('inspect_transfer_state', {
        limit: 500,
      })}
    >
      {({ total, warnings, entries }) => (
        <>
          {warnings.length > 0 && <p class="banner">{warnings.join(' ')}</p>}
          <Browse
            label="Entries"
            rows={entries}
            total={total}
            idOf={({ key }) => key}
            columns={ENTRY_COLUMNS}
            empty="The server transferred nothing."
            detail={(it) => <OneEntry entry={it} />}
          />
        </>
      )}
    </Answer>
  );
}

function OneEntry({ entry: { key } }: { entry: Entry }): JSX.Element {
  return (
    <Detail title={key}>
      <Answer of={useTool<{ value: unknown }>('inspect_transfer_state', { key }, 'once')}>
        {({ value }) => <Value of={value} />}
      </Answer>
    </Detail>
  );
}

const ServerErrors = (): JSX.Element => (
  <FaultList
    tool="list_server_errors"
    empty="The server has had no errors."
    detail={(fault) => <FaultDetail fault={fault} />}
  />
);

const OVERRIDES = {
  'render-error': 'Throw in the render',
  'client-render': 'Render on the client',
  'state-edit': 'Edit TransferState',
};

function Overrides(): JSX.Element {
  const add = ({ value, ...rest }: Record<string, string | undefined>): Promise<void> =>
    act('add the override', 'It applies from the next load', 'set_ssr_override', {
      ...rest,
      value: jsonOrText(value),
    });
  return (
    <>
      {isOn('set_ssr_override') && (
        <div class="ng-tools">
          <Ask button="Add override" onAsk={add}>
            <select class="ng-choice" name="kind" aria-label="Effect">
              {Object.entries(OVERRIDES).map(([kind, text]) => (
                <option key={kind} value={kind}>
                  {text}
                </option>
              ))}
            </select>
            <Input name="pattern" label="Part of the page's URL" isRequired />
            <Input name="key" label="TransferState key" />
            <Input name="value" label="Its value, or none to remove it" />
          </Ask>
        </div>
      )}
      <Answer of={useTool<{ overrides: Rule[] }>('list_ssr_overrides', {})}>
        {({ overrides }) => (
          <Rules
            all={overrides}
            removeTool="remove_ssr_override"
            empty="An override changes the server's renders of the pages that it matches."
          />
        )}
      </Answer>
    </>
  );
}
