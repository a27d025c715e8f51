import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count, counted, duration, percent, quoted, size, tokens } from '../format.ts';
import { useAnswer } from '../state/load.ts';
import { route } from '../state/route.ts';
import { filters, hrefWithin } from '../state/scope.ts';
import type { Stats, StatsRow } from '../types.ts';
import { colourOf } from '../ui/colours.ts';
import { Server } from '../ui/marks.tsx';
import { Empty } from '../ui/Text.tsx';
import { usePaged } from '../ui/usePaged.tsx';

const SERVERS_PER_PAGE = 20;
/** Any more would each be too thin to see. */
const DRAWN_TOOLS = 100;
const COSTLIEST_TOOLS = 6;

const errorRate = ({ calls, failures }: Pick<StatsRow, 'calls' | 'failures'>): number =>
  failures / (calls || 1);
const rate = (share: number): string =>
  share > 0 && share < 0.001 ? '<0.1%' : `${Number((share * 100).toFixed(1))}%`;
const nameOf = ({ tool, method }: StatsRow): string => tool ?? method;

const MEASURES = {
  Calls: ({ calls }: StatsRow) => calls,
  'Error rate': errorRate,
  'Latency p50 / p95': ({ p95Ms }: StatsRow) => p95Ms ?? 0,
  'Mean result': ({ meanResponseBytes }: StatsRow) => meanResponseBytes ?? 0,
};
type Measure = keyof typeof MEASURES;

const top = (rows: StatsRow[], measure: (row: StatsRow) => number): StatsRow | undefined =>
  rows.reduce<StatsRow | undefined>(
    (best, row) => (best && measure(best) >= measure(row) ? best : row),
    undefined,
  );

function callsOf({ server, tool, method }: StatsRow, status?: string): string {
  const terms = [
    route.value.filter,
    `server:${quoted(server)}`,
    tool ? `tool:${quoted(tool)}` : `method:${quoted(method)}`,
  ];
  return hrefWithin({
    view: undefined,
    filter: terms.filter(Boolean).join(' '),
    status: status ?? route.value.status,
  });
}

export function Overview(): JSX.Element {
  const { value, error } = useAnswer<Stats>('stats', filters.value && { filters: filters.value });
  if (!value) return <Empty>{error ?? 'Counting…'}</Empty>;
  const used = value.rows.filter(({ calls }) => calls > 0);
  if (used.length === 0) return <Empty>No calls to count.</Empty>;
  return (
    <div class="overview">
      <Tiles rows={used} stats={value} />
      <Table title="Tools" rows={used.filter(({ tool }) => tool !== null)} />
      <Definitions stats={value} />
      <Table title="Other methods" rows={used.filter(({ tool }) => tool === null)} />
    </div>
  );
}

function Tiles({ rows, stats }: { rows: StatsRow[]; stats: Stats }): JSX.Element {
  const sum = (key: 'calls' | 'failures'): number => rows.reduce((total, row) => total + row[key], 0);
  const [calls, failures] = [sum('calls'), sum('failures')];
  const tools = rows.filter(({ tool }) => tool !== null);
  const slowest = top(tools.length > 0 ? tools : rows, MEASURES['Latency p50 / p95']);
  const heaviest = top(tools.length > 0 ? tools : rows, (row) => row.largestResults[0]?.bytes ?? 0);
  const largest = heaviest?.largestResults[0];
  const listed = stats.definitions.reduce((total, server) => total + server.tools, 0);
  const cost = stats.definitions.reduce((total, server) => total + server.tokens, 0);
  return (
    <div class="tiles">
      <Tile title="Calls" value={count(calls)} note={`${counted(tools.length, 'tool')} used`} />
      <Tile
        title="Error rate"
        value={rate(errorRate({ calls, failures }))}
        note={`${count(failures)} failed`}
        href={failures > 0 ? hrefWithin({ view: undefined, status: 'failed' }) : undefined}
      />
      {slowest?.p95Ms != null && (
        <Tile
          title="Slowest p95"
          value={duration(slowest.p95Ms)}
          note={nameOf(slowest)}
          href={callsOf(slowest)}
        />
      )}
      {heaviest && largest && (
        <Tile
          title="Largest result"
          value={size(largest.bytes)}
          note={`${nameOf(heaviest)}, ${tokens(largest.tokens)} tokens`}
          href={hrefWithin({ call: String(largest.call), diff: undefined })}
        />
      )}
      {listed > 0 && (
        <Tile title="Definitions" value={tokens(cost)} note={`tokens, for ${counted(listed, 'tool')}`} />
      )}
    </div>
  );
}

function Tile({
  title,
  value,
  note,
  href,
}: {
  title: string;
  value: string;
  note: string;
  href?: string;
}): JSX.Element {
  const Tag = href ? 'a' : 'div';
  return (
    <Tag class="tile" href={href}>
      <span class="muted">{title}</span>
      <strong>{value}</strong>
      <span class="muted clip">{note}</span>
    </Tag>
  );
}

/** A figure, over bars that are shares of the column's largest. */
function Meter({
  shares,
  look = '',
  children,
}: {
  shares: number[];
  look?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class={`meter ${look}`}>
      <span class="meter-figure">{children}</span>
      <span class="meter-track">
        {shares.map((share, index) => share > 0 && <span key={index} style={{ width: percent(share) }} />)}
      </span>
    </div>
  );
}

function Table({ title, rows }: { title: string; rows: StatsRow[] }): JSX.Element | null {
  const [order, setOrder] = useState<Measure>('Calls');
  const [shown, more] = usePaged(rows.toSorted((a, b) => MEASURES[order](b) - MEASURES[order](a)));
  if (rows.length === 0) return null;
  const most = (name: Measure): number =>
    rows.reduce((max, row) => Math.max(max, MEASURES[name](row)), 0) || 1;
  const [calls, latency, result] = [most('Calls'), most('Latency p50 / p95'), most('Mean result')];
  return (
    <section class="card">
      <table aria-label={title}>
        <thead>
          <tr>
            <th scope="col">
              <h3>{title}</h3>
            </th>
            {(Object.keys(MEASURES) as Measure[]).map((name) => (
              <th key={name} scope="col" aria-sort={name === order ? 'descending' : undefined}>
                <button type="button" onClick={() => setOrder(name)}>
                  {name}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={`${row.server} ${row.method} ${row.tool}`} style={colourOf(row.server)}>
              <th scope="row">
                <a href={callsOf(row)}>
                  <span class="clip">{nameOf(row)}</span>
                  <Server name={row.server} />
                </a>
              </th>
              <td>
                <Meter shares={[row.calls / calls]}>{count(row.calls)}</Meter>
              </td>
              <td>
                <Meter shares={[errorRate(row)]} look="errors">
                  {row.failures > 0 ? (
                    <a class="failed" href={callsOf(row, 'failed')} title={`${count(row.failures)} failed`}>
                      {rate(errorRate(row))}
                    </a>
                  ) : (
                    <span class="muted">0%</span>
                  )}
                </Meter>
              </td>
              <td>
                <Meter shares={[(row.p95Ms ?? 0) / latency, (row.p50Ms ?? 0) / latency]} look="latency">
                  {row.p50Ms === null ? '–' : duration(row.p50Ms)}
                  {row.p95Ms !== null && <span class="muted">{` / ${duration(row.p95Ms)}`}</span>}
                </Meter>
              </td>
              <td>
                <Meter shares={[(row.meanResponseBytes ?? 0) / result]}>
                  {row.meanResponseBytes === null ? '–' : size(row.meanResponseBytes)}
                </Meter>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </section>
  );
}

function Definitions({ stats: { definitions, rows } }: { stats: Stats }): JSX.Element | null {
  const [shown, more] = usePaged(definitions, SERVERS_PER_PAGE);
  if (definitions.length === 0) return null;
  const most = Math.max(...shown.map((cost) => cost.tokens));
  return (
    <section class="card costs" aria-label="Tool definitions">
      <header>
        <h3>What tool definitions cost in context</h3>
        <span class="muted">Approximate tokens. Pale parts are tools that were not called.</span>
      </header>
      {shown.map(({ server, tools, tokens: total }) => {
        const own = rows
          .filter((row) => row.server === server && row.definitionTokens !== null)
          .map((row) => ({ name: nameOf(row), cost: row.definitionTokens ?? 0, isUsed: row.calls > 0 }))
          .sort((a, b) => b.cost - a.cost);
        return (
          <div key={server} class="cost" style={colourOf(server)}>
            <Server name={server} />
            <span class="nowrap">
              <strong>{tokens(total)}</strong> <span class="muted">{`for ${counted(tools, 'tool')}`}</span>
            </span>
            <div>
              <div class="cost-bar" style={{ width: percent(total / most) }}>
                {withRestJoined(own).map(({ name, cost, isUsed }) => (
                  <span
                    key={name}
                    title={`${name}: ${tokens(cost)}`}
                    data-used={isUsed}
                    style={{ width: percent(cost / total) }}
                  />
                ))}
              </div>
              <p class="muted clip">
                {own
                  .slice(0, COSTLIEST_TOOLS)
                  .map(({ name, cost }) => `${name} ${tokens(cost)}`)
                  .join(' · ')}
              </p>
            </div>
          </div>
        );
      })}
      {more}
    </section>
  );
}

interface Cost {
  name: string;
  cost: number;
  isUsed: boolean;
}

/** The costliest tools, then one part for the others that were called and one for those that were not. */
function withRestJoined(costs: Cost[]): Cost[] {
  const rest = [true, false].map((isUsed) => {
    const own = costs.slice(DRAWN_TOOLS).filter((tool) => tool.isUsed === isUsed);
    const name = counted(own.length, isUsed ? 'other tool' : 'other unused tool');
    return { name, cost: own.reduce((sum, { cost }) => sum + cost, 0), isUsed };
  });
  return [...costs.slice(0, DRAWN_TOOLS), ...rest.filter(({ cost }) => cost > 0)];
}
