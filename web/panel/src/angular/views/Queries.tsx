import type { JSX } from 'preact';
import { duration } from '../../format.ts';
import { Browse, type Column } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action } from '../parts/fields.tsx';
import { Answer, Detail, Head, Section, Status } from '../parts/frame.tsx';
import { preview, Value } from '../parts/Value.tsx';
import { useTool } from '../tools.ts';

interface Query {
  id: string;
  key: unknown;
  status: string;
  fetchStatus?: string;
  stale?: boolean;
  observers?: number;
  ageMs?: number;
}

const isQuery = ({ id }: Query): boolean => id.startsWith('q');

const COLUMNS: Column<Query>[] = [
  ['Key', 'grow', ({ key }) => <code>{preview(key, 200)}</code>],
  ['Kind', 'w70 muted minor', (it) => (isQuery(it) ? 'query' : 'mutation')],
  [
    'Status',
    'w70',
    ({ status, fetchStatus = 'idle' }) => <Status is={fetchStatus === 'idle' ? status : fetchStatus} />,
  ],
  ['Stale', 'w50', ({ stale }) => stale && <Status is="stale" />],
  ['Observers', 'w70 figure minor', ({ observers }) => observers],
  ['Age', 'w70 figure', ({ ageMs }) => ageMs !== undefined && duration(ageMs)],
];

export function Queries(): JSX.Element {
  const loaded = useTool<{ total: number; queries: Query[]; mutations: Query[] }>('tanstack_list_queries', {
    limit: 300,
  });
  return (
    <>
      <Head title="Queries" />
      <Answer of={loaded}>
        {({ total, queries, mutations }) => (
          <Browse
            label="Queries"
            rows={[...queries, ...mutations]}
            total={total}
            idOf={({ id }) => id}
            columns={COLUMNS}
            hasFailed={({ status }) => status === 'error'}
            empty="The cache is empty."
            detail={(query) => <Chosen query={query} />}
          />
        )}
      </Answer>
    </>
  );
}

function Chosen({ query }: { query: Query }): JSX.Element {
  const read = { tool: 'tanstack_inspect_query', args: { id: query.id } };
  const actions = isQuery(query) && (
    <>
      <Action
        tool="tanstack_run_query"
        args={{ ...read.args, action: 'refetch' }}
        icon="again"
        done="Refetched"
      >
        Refetch
      </Action>
      <Action tool="tanstack_run_query" args={{ ...read.args, action: 'invalidate' }} done="Invalidated">
        Invalidate
      </Action>
    </>
  );
  return (
    <Detail title={preview(query.key)} actions={actions}>
      <Answer of={useTool<{ data: unknown }>(read.tool, read.args)}>
        {({ data, ...rest }) => (
          <>
            <Section title="Data">
              <Value of={data} read={read} />
            </Section>
            <Section title="About">
              <Facts of={rest} without={['key']} />
            </Section>
          </>
        )}
      </Answer>
    </Detail>
  );
}
