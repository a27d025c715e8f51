import type { JSX } from 'preact';
import { duration } from '../../format.ts';
import { go, route } from '../../state/route.ts';
import { Scroll } from '../../ui/Scroll.tsx';
import { Browse, type Column, fileOf, numbered } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action, Ask, Input } from '../parts/fields.tsx';
import { Answer, Detail, Lint, Parts, Status } from '../parts/frame.tsx';
import { useTool } from '../tools.ts';

export interface RouteRow {
  n: number;
  fullPath: string;
  depth: number;
  component?: string;
  redirectTo?: string;
  title?: string;
  lazy?: string | boolean;
  guards?: unknown;
  at?: string;
}

interface Navigation {
  id: number;
  url: string;
  outcome: string;
  ms?: number;
  reason?: string;
  initiator?: { kind: string };
}

export const Routes = (): JSX.Element => (
  <Parts
    title="Routes"
    parts={[
      [undefined, 'Configuration', Configuration],
      ['active', 'Active', Active],
      ['navigations', 'Navigations', Navigations],
      ['lint', 'Lint', RouteLint],
    ]}
  />
);

const RouteLint = (): JSX.Element => <Lint of={useTool('lint_routes', {})} />;

export const ROUTE_COLUMNS: Column<RouteRow>[] = [
  [
    'Path',
    'grow',
    ({ fullPath, depth }) => (
      <code class="ng-node" style={{ '--depth': depth }}>
        {fullPath}
      </code>
    ),
  ],
  [
    'Shows',
    'w160',
    ({ component, redirectTo }) => component ?? (redirectTo !== undefined && `→ ${redirectTo}`),
  ],
  ['Title', 'w160 muted minor', ({ title }) => title],
  ['Lazy', 'w90 muted', ({ lazy }) => (lazy === true ? 'lazy' : lazy)],
  ['Source', 'w160 muted minor', ({ at }) => fileOf(at)],
];

function Configuration(): JSX.Element {
  const loaded = useTool<{ total: number; routes: RouteRow[] }>('list_routes', { limit: 100_000 });
  return (
    <Answer of={loaded}>
      {({ total, routes }) => (
        <Browse
          label="Routes"
          rows={numbered(routes)}
          total={total}
          idOf={({ n }) => n}
          columns={ROUTE_COLUMNS}
          empty="The router has no routes."
          tools={<UrlTester />}
          unlisted={(url) => <Prediction tool="preview_navigation" url={url} />}
          detail={(row) => (
            <Detail title={row.fullPath} at={row.at}>
              <Facts of={row} without={['n', 'depth', 'fullPath', 'at']} />
            </Detail>
          )}
        />
      )}
    </Answer>
  );
}

export function UrlTester(): JSX.Element {
  const { item } = route.value;
  return (
    <Ask button="Test" onAsk={({ url = '' }) => go({ item: /^(\/|https?:)/.test(url) ? url : `/${url}` })}>
      <Input
        name="url"
        label="Test a URL, such as /orders/7"
        value={item?.startsWith('/') ? item : undefined}
        isRequired
      />
    </Ask>
  );
}

/** What a URL would do. No code of the app runs for it. */
export function Prediction({ tool, url }: { tool: string; url: string }): JSX.Element {
  const loaded = useTool<object>(tool, { url });
  const navigate = tool === 'preview_navigation' && (
    <Action tool="navigate" args={{ action: 'go', url }} done="The navigation has ended">
      Go there
    </Action>
  );
  return (
    <Detail title={url} actions={navigate}>
      <Answer of={loaded}>{(it) => <Facts of={it} without={['url']} />}</Answer>
    </Detail>
  );
}

function Active(): JSX.Element {
  return (
    <Answer of={useTool<object>('inspect_route', {})}>
      {(it) => (
        <Scroll look="ng-sheet">
          <Facts of={it} />
        </Scroll>
      )}
    </Answer>
  );
}

const NAVIGATION_COLUMNS: Column<Navigation>[] = [
  ['Id', 'w50 muted', ({ id }) => id],
  ['URL', 'w240', ({ url }) => <code>{url}</code>],
  ['Outcome', 'w90', ({ outcome }) => <Status is={outcome} />],
  ['By', 'w70 muted minor', ({ initiator }) => initiator?.kind],
  ['Why', 'grow muted', ({ reason }) => reason],
  ['Took', 'w70 figure', ({ ms }) => ms !== undefined && duration(ms)],
];

function Navigations(): JSX.Element {
  return (
    <Answer of={useTool<{ total: number; navigations: Navigation[] }>('explain_navigation', { limit: 50 })}>
      {({ total, navigations }) => (
        <Browse
          label="Navigations"
          rows={navigations}
          total={total}
          idOf={({ id }) => id}
          columns={NAVIGATION_COLUMNS}
          hasFailed={({ outcome }) => outcome === 'failed'}
          empty="The router has not navigated yet."
          detail={(it) => (
            <Detail
              title={it.url}
              actions={
                <Action
                  tool="navigate"
                  args={{ action: 'replay', id: it.id }}
                  icon="again"
                  done="The navigation has ended"
                >
                  Replay
                </Action>
              }
            >
              <Facts of={it} without={['id', 'url']} />
            </Detail>
          )}
        />
      )}
    </Answer>
  );
}
