import type { JSX } from 'preact';
import { duration, exactClock } from '../../format.ts';
import { go, type Route, route } from '../../state/route.ts';
import { Select } from '../../ui/Select.tsx';
import { Browse, type Column } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Answer, Detail, Head } from '../parts/frame.tsx';
import { To, viewRoute } from '../parts/links.tsx';
import { trackOf } from '../parts/track.tsx';
import { useTool } from '../tools.ts';

interface Event {
  atMs: number;
  kind: string;
  what: string;
  ms?: number;
  failed?: boolean;
  id?: string | number;
}

type Row = Event & { time: number; key: string };

const KINDS = ['navigation', 'input', 'http', 'store', 'form', 'cycle', 'error'];
const VIEWS: Record<string, ((id: Event['id']) => Route) | undefined> = {
  navigation: (id) => viewRoute('routes', id, 'navigations'),
  http: (id) => viewRoute('http', id),
  store: (id) => viewRoute('stores', id),
  form: () => viewRoute('forms', undefined, 'changes'),
  error: (id) => viewRoute('errors', id),
  cycle: (id) => viewRoute('performance', id),
};

function rowsOf(events: Event[], startTime: number): Row[] {
  const seen = new Map<string, number>();
  return events.map((event) => {
    const time = startTime + event.atMs;
    const key = `${event.kind}-${time}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return { ...event, time, key: `${key}-${seen.get(key)}` };
  });
}

const colourOf = ({ kind, failed }: Event): string =>
  failed ? 'var(--bad-fill)' : `var(--series-${KINDS.indexOf(kind)})`;

const columnsOf = (rows: Row[]): Column<Row>[] => [
  ['Time', 'w90 muted minor', ({ time }) => exactClock(time)],
  [
    'Kind',
    'w90',
    (it) => (
      <span class="server" style={{ '--server': colourOf(it) }}>
        {it.kind}
      </span>
    ),
  ],
  ['What', 'grow', ({ what, kind }) => (kind === 'input' ? <strong>{what}</strong> : what)],
  ['Took', 'w70 figure', ({ ms }) => ms !== undefined && duration(ms)],
  trackOf(rows, ({ time, ms, failed, kind }) => ({ start: time, ms, failed, series: KINDS.indexOf(kind) })),
];

export function Timeline(): JSX.Element {
  const { part } = route.value;
  const args = { limit: 2000, inputs: part === 'last-input' ? 1 : undefined };
  const loaded = useTool<{ total: number; startTime: number; events: Event[] }>('timeline', args);
  const rows = rowsOf(loaded.value?.events ?? [], loaded.value?.startTime ?? 0);
  return (
    <>
      <Head title="Timeline">
        <span class="actions">
          <Select
            label="Since"
            value={part}
            options={[
              ['', 'Since the page loaded'],
              ['last-input', 'Since the last click or key'],
            ]}
            onChange={(since) => go({ part: since, item: undefined })}
          />
        </span>
      </Head>
      <Answer of={loaded}>
        {({ total }) => (
          <Browse
            label="Events"
            follows
            rows={rows}
            total={total}
            idOf={({ key }) => key}
            columns={columnsOf(rows)}
            hasFailed={({ failed }) => Boolean(failed)}
            empty="Nothing has happened yet."
            detail={(it) => {
              const there = VIEWS[it.kind]?.(it.id);
              return (
                <Detail title={it.kind} actions={there && <To route={there}>Explain</To>}>
                  <Facts of={it} without={['atMs', 'key', 'kind']} />
                </Detail>
              );
            }}
          />
        )}
      </Answer>
    </>
  );
}
