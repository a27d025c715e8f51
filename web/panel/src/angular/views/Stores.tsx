import type { JSX } from 'preact';
import { exactClock } from '../../format.ts';
import { Scroll } from '../../ui/Scroll.tsx';
import { Browse, type Column } from '../parts/Browse.tsx';
import { Action, Ask, Input } from '../parts/fields.tsx';
import { Answer, Detail, type Part, Parts, Section } from '../parts/frame.tsx';
import { At } from '../parts/links.tsx';
import { preview, Value } from '../parts/Value.tsx';
import { applies, call, doing, isOn, useTool } from '../tools.ts';

interface Entry {
  seq: number;
  kind: string;
  type: string;
  time: number;
  storeName: string;
  payload?: unknown;
  at?: string;
  changes: { op: string; path: (string | number)[]; before?: unknown; after?: unknown }[];
  moreChanges?: number;
}

interface Store {
  id: string;
  name: string;
  at?: string;
  state?: unknown;
  value?: unknown;
  computed?: object;
}

interface History {
  total: number;
  entries: Entry[];
}

const [NGRX, REDUX] = ['ngrx_inspect_store', 'redux_inspect_stores'];

export function Stores(): JSX.Element {
  const [ngrx, redux]: [Part, Part] = [
    [undefined, 'NgRx', Ngrx],
    ['redux', 'Redux DevTools', Redux],
  ];
  const hasNgrx = isOn(NGRX) && (applies('ngrx') || !applies('redux'));
  return <Parts title="Stores" parts={!hasNgrx ? [redux] : applies('redux') ? [ngrx, redux] : [ngrx]} />;
}

const COLUMNS: Column<Entry>[] = [
  ['Seq', 'w50 muted', ({ seq }) => seq],
  ['Time', 'w90 muted minor', ({ time }) => exactClock(time)],
  ['Action', 'w240', ({ type }) => <strong>{type}</strong>],
  [
    'Changed',
    'grow muted',
    ({ changes }) => <code>{changes.map(({ path }) => path.join('.')).join(', ')}</code>,
  ],
  ['Store', 'w90 muted minor', ({ storeName }) => storeName],
];

const tableOf = ({ total, entries }: History) => ({
  label: 'Actions',
  rows: entries.toReversed(),
  total,
  idOf: ({ seq }: Entry) => seq,
  columns: COLUMNS,
  empty: 'No store has changed yet.',
});

function Ngrx(): JSX.Element {
  const history = useTool<History>('ngrx_history', { limit: 200 });
  const dispatch = ({ type, payload }: Record<string, string | undefined>): Promise<void> =>
    doing('dispatch', async () => {
      await call('ngrx_dispatch', { type, payload: payload && JSON.parse(payload) });
      return `Dispatched ${type}`;
    });
  const tools = (
    <>
      {isOn('ngrx_dispatch') && (
        <Ask button="Dispatch" onAsk={dispatch}>
          <Input name="type" label="Action type" isRequired />
          <Input name="payload" label="Props, as JSON" />
        </Ask>
      )}
      {history.value?.entries.some(({ kind }) => kind === 'restore') && (
        <Action tool="ngrx_restore" args={{ latest: true }} icon="latest" done="Back at the latest state">
          Return to latest
        </Action>
      )}
    </>
  );
  return (
    <Answer of={history}>
      {(it) => (
        <Browse
          {...tableOf(it)}
          tools={tools}
          detail={(entry) => <NgrxEntry entry={entry} />}
          otherwise={<Present tool={NGRX} />}
        />
      )}
    </Answer>
  );
}

function Redux(): JSX.Element {
  return (
    <Answer of={useTool<History>(REDUX, { limit: 200 })}>
      {(it) => (
        <Browse
          {...tableOf(it)}
          otherwise={<Present tool={REDUX} />}
          detail={(entry) => (
            <Detail title={entry.type} at={entry.at}>
              <Changes entry={entry} />
            </Detail>
          )}
        />
      )}
    </Answer>
  );
}

function Present({ tool }: { tool: string }): JSX.Element {
  const pick = ({ stores: [store] }: { stores: Store[] }): unknown => store?.value ?? store?.state;
  return (
    <section class="ng-detail" aria-label="State now">
      <header class="drawer-head">
        <h3>State now</h3>
      </header>
      <Scroll look="ng-sheet">
        <Answer of={useTool<{ stores: Store[] }>(tool, {})}>
          {({ stores }) =>
            stores.map(({ id, name, at, state, computed = {} }) => (
              <Section key={id} title={name}>
                <At at={at} />
                <Value of={state} read={{ tool, args: { store: id }, pick }} />
                {Object.keys(computed).length > 0 && <Value of={{ computed }} />}
              </Section>
            ))
          }
        </Answer>
      </Scroll>
    </section>
  );
}

function NgrxEntry({ entry }: { entry: Entry }): JSX.Element {
  const { seq, type, kind, at } = entry;
  const after = useTool<{ state: unknown }>('ngrx_inspect_entry', { seq }, 'once');
  const actions = (
    <>
      <Action tool="ngrx_restore" args={{ seq }} icon="rewind" done={`The store is as it was after ${seq}`}>
        Travel here
      </Action>
      {['action', 'event'].includes(kind) && (
        <Action tool="ngrx_dispatch" args={{ seq }} icon="again" done={`Dispatched ${type}`}>
          Dispatch again
        </Action>
      )}
    </>
  );
  return (
    <Detail title={type} at={at} actions={actions}>
      <Changes entry={entry} />
      <Section title="State after it">
        <Answer of={after}>{({ state }) => <Value of={state} />}</Answer>
      </Section>
    </Detail>
  );
}

function Changes({ entry: { payload, changes, moreChanges } }: { entry: Entry }): JSX.Element {
  return (
    <>
      {payload !== undefined && (
        <Section title="Payload">
          <Value of={payload} />
        </Section>
      )}
      <Section title="Changes">
        {changes.length === 0 && <p class="muted">It changed nothing.</p>}
        {changes.map(({ op, path, before, after }, index) => (
          <p key={index} class="ng-line mono">
            <span class="json-key">{path.join('.') || '(all)'}</span>
            {op !== 'add' && <del>{preview(before, 300)}</del>}
            {op !== 'remove' && <ins>{preview(after, 300)}</ins>}
          </p>
        ))}
        {moreChanges && <p class="muted">{`And ${moreChanges} more.`}</p>}
      </Section>
    </>
  );
}
