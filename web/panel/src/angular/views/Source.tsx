// What the project's source says, which needs no page.

import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Browse, type Column, fileOf, numbered } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Answer, Detail, type Part, Parts, Status } from '../parts/frame.tsx';
import { useTool } from '../tools.ts';
import { Prediction, ROUTE_COLUMNS, type RouteRow, UrlTester } from './Routes.tsx';

type Row = RouteRow & Record<string, string | undefined>;

interface Kind {
  title: string;
  tool: string;
  /** The answer's list. */
  list: string;
  /** The field that names a row. */
  name: string;
  columns: Column<Row>[];
}

const text = (title: string, look: string, field: string): Column<Row> => [title, look, (row) => row[field]];
const PLACE: Column<Row> = ['Source', 'w160 muted minor', ({ at }) => fileOf(at)];
const KIND = text('Kind', 'w90 muted', 'kind');

const SCANS = {
  components: {
    title: 'Components',
    tool: 'scan_components',
    list: 'components',
    name: 'className',
    columns: [
      text('Class', 'w240 ng-name', 'className'),
      text('Selector', 'grow mono', 'selector'),
      KIND,
      PLACE,
    ],
  },
  signals: {
    title: 'Signals',
    tool: 'scan_signals',
    list: 'signals',
    name: 'name',
    columns: [text('Name', 'w240 ng-name', 'name'), text('In', 'grow', 'className'), KIND, PLACE],
  },
  providers: {
    title: 'Providers',
    tool: 'scan_providers',
    list: 'providers',
    name: 'token',
    columns: [
      text('Token', 'w240 ng-name', 'token'),
      ['Where', 'grow', ({ providedIn, injectedBy }) => providedIn ?? injectedBy],
      KIND,
      PLACE,
    ],
  },
  routes: { title: 'Routes', tool: 'scan_routes', list: 'routes', name: 'fullPath', columns: ROUTE_COLUMNS },
  pipes: {
    title: 'Pipes',
    tool: 'scan_pipes',
    list: 'pipes',
    name: 'name',
    columns: [text('Name', 'w240 ng-name', 'name'), text('Class', 'grow', 'className'), PLACE],
  },
  lint: {
    title: 'Findings',
    tool: 'lint_source',
    list: 'findings',
    name: 'rule',
    columns: [
      ['Severity', 'w70', ({ severity }) => <Status is={severity} />],
      text('Message', 'grow', 'message'),
      text('Rule', 'w160 muted minor', 'rule'),
      PLACE,
    ],
  },
} satisfies Record<string, Kind>;

export type ScanId = keyof typeof SCANS;

const PARTS = Object.entries(SCANS).map(
  ([id, { title }]): Part => [id, title, () => <Scan id={id as ScanId} />],
);

export const Source = (): JSX.Element => <Parts title="Source" parts={PARTS as [Part, ...Part[]]} />;

export function Scan({ id }: { id: ScanId }): JSX.Element {
  const { title, tool, list, name, columns }: Kind = SCANS[id];
  const loaded = useTool<Record<string, unknown>>(tool, { limit: 100_000 });
  const { total, [list]: found, ...caveats } = loaded.value ?? {};
  const rows = useMemo(
    () =>
      numbered(
        ((found ?? []) as Row[]).map(({ file, line, ...row }) => ({ ...row, at: file && `${file}:${line}` })),
      ) as Row[],
    [found],
  );
  return (
    <Answer of={loaded}>
      {() => (
        <>
          {Object.keys(caveats).some((key) => !key.startsWith('note')) && (
            <div class="note ng-caveats">
              <Facts of={caveats} />
            </div>
          )}
          <Browse
            label={title}
            rows={rows}
            total={Number(total)}
            idOf={({ n }) => n}
            columns={columns}
            empty={`The source has no ${title.toLowerCase()}.`}
            tools={id === 'routes' && <UrlTester />}
            unlisted={id === 'routes' ? (url) => <Prediction tool={tool} url={url} /> : undefined}
            detail={(row) => (
              <Detail title={row[name] ?? title} at={row.at}>
                <Facts of={row} without={['n', 'at', 'depth', 'column', name]} />
              </Detail>
            )}
          />
        </>
      )}
    </Answer>
  );
}
