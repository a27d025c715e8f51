// The Angular pane: the views at the side, and one of them for the chosen page.

import { computed, signal } from '@preact/signals';
import type { ComponentType, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { isHelpOpen } from '../shell/Help.tsx';
import { focusList, useKeys } from '../shell/keys.ts';
import { go, href, route } from '../state/route.ts';
import { Select } from '../ui/Select.tsx';
import { Empty } from '../ui/Text.tsx';
import { NoPage } from './NoPage.tsx';
import { type ViewId, viewRoute } from './parts/links.tsx';
import { applies, isOn, offer, page, pageId, pages, watchPages } from './tools.ts';
import { Audit } from './views/Audit.tsx';
import { Components } from './views/Components.tsx';
import { Errors } from './views/Errors.tsx';
import { Forms } from './views/Forms.tsx';
import { Http } from './views/Http.tsx';
import { Injectors } from './views/Injectors.tsx';
import { Performance } from './views/Performance.tsx';
import { Queries } from './views/Queries.tsx';
import { Routes } from './views/Routes.tsx';
import { Signals } from './views/Signals.tsx';
import { Scan, type ScanId, Source } from './views/Source.tsx';
import { Ssr } from './views/Ssr.tsx';
import { Stores } from './views/Stores.tsx';
import { Timeline } from './views/Timeline.tsx';

interface View {
  id: ViewId;
  title: string;
  Body: ComponentType;
  /** The view is off when all of these are. */
  tools: string[];
  /** It is listed where the project has one of these. */
  groups?: string[];
  /** What stands in for it while no page is open, unless it needs none. */
  withoutPage?: ScanId | 'itself';
}

const view = (id: ViewId, title: string, Body: ComponentType, tool: string, more?: Partial<View>): View => ({
  id,
  title,
  Body,
  tools: [tool],
  ...more,
});

const SECTIONS: [string, View[]][] = [
  [
    'Structure',
    [
      view('components', 'Components', Components, 'list_components', { withoutPage: 'components' }),
      view('signals', 'Signals', Signals, 'inspect_signals', { withoutPage: 'signals' }),
      view('injectors', 'Injectors', Injectors, 'inspect_providers', { withoutPage: 'providers' }),
      view('routes', 'Routes', Routes, 'list_routes', { withoutPage: 'routes' }),
    ],
  ],
  [
    'Data',
    [
      view('forms', 'Forms', Forms, 'inspect_forms'),
      {
        id: 'stores',
        title: 'Stores',
        Body: Stores,
        tools: ['ngrx_history', 'redux_inspect_stores'],
        groups: ['ngrx', 'redux'],
      },
      view('queries', 'Queries', Queries, 'tanstack_list_queries', { groups: ['tanstackQuery'] }),
      view('http', 'HTTP', Http, 'list_http_calls'),
      view('ssr', 'SSR', Ssr, 'list_ssr_requests', { groups: ['ssr'], withoutPage: 'itself' }),
    ],
  ],
  [
    'Health',
    [
      view('errors', 'Errors', Errors, 'list_errors'),
      view('performance', 'Performance', Performance, 'change_detection'),
      view('audit', 'Audit', Audit, 'audit', { withoutPage: 'lint' }),
      view('timeline', 'Timeline', Timeline, 'timeline'),
    ],
  ],
  ['Project', [view('source', 'Source', Source, 'scan_components', { withoutPage: 'itself' })]],
];
const VIEWS = SECTIONS.flatMap(([, views]) => views);

const isViewOn = ({ tools }: View): boolean => tools.some(isOn);
const current = computed(() => VIEWS.find(({ id }) => id === route.value.inspect) ?? VIEWS.find(isViewOn));
const isListed = (it: View): boolean =>
  isViewOn(it) && (it === current.value || (it.groups?.some(applies) ?? true));

const hasBeenOpen = signal(false);
export const hasAngular = computed(
  () => applies('source') || applies('live') || Boolean(offer.value?.app) || hasBeenOpen.value,
);

export function AngularBar(): JSX.Element | null {
  const [all = [], shown] = [pages.value, page.value];
  if (all.length === 0) return null;
  const pathOf = (url = ''): string => url.replace(/^https?:\/\/[^/]*/, '');
  return (
    <div class="ng-page">
      <Select
        label="Page"
        value={shown?.id ?? route.value.page}
        options={all.map(({ id, title, url }) => [
          id,
          [title?.slice(0, 40), pathOf(url).slice(0, 60), id].filter(Boolean).join(' · '),
        ])}
        onChange={(id) => go({ page: id, item: undefined })}
      />
      {shown?.angular && (
        <p class="facts">
          <span>Angular {shown.angular}</span>
          <span>{shown.build}</span>
          <span>{shown.zoneless ? 'zoneless' : 'zone.js'}</span>
        </p>
      )}
    </div>
  );
}

export function Angular(): JSX.Element {
  useEffect(() => {
    hasBeenOpen.value = true;
    return watchPages();
  }, []);
  const listed = VIEWS.filter(isListed);
  const shown = current.value;
  const step = (by: number) => (): void => {
    const next = shown && listed.at((listed.indexOf(shown) + by) % listed.length);
    if (next) go(viewRoute(next.id));
  };
  useKeys({
    '[': step(-1),
    ']': step(1),
    '/': () => document.querySelector<HTMLElement>('.ng .field input')?.focus(),
    '?': () => (isHelpOpen.value = true),
    Escape: () => {
      go({ item: undefined });
      focusList();
    },
  });
  return (
    <div class="ng">
      <nav class="ng-views" aria-label="Inspectors">
        {SECTIONS.filter(([, views]) => views.some(isListed)).map(([section, views]) => [
          <h2 key={section}>{section}</h2>,
          views.filter(isListed).map((it) => (
            <a key={it.id} class="item" href={href(viewRoute(it.id))} aria-current={it === shown}>
              {it.title}
            </a>
          )),
        ])}
      </nav>
      <main class="work" aria-label={shown?.title}>
        <Content key={`${shown?.id} ${pageId.value}`} shown={shown} />
      </main>
    </div>
  );
}

function Content({ shown }: { shown: View | undefined }): JSX.Element {
  if (!offer.value || !pages.value) return <div class="empty" aria-busy="true" />;
  if (!shown || !isViewOn(shown)) {
    return (
      <Empty>
        <p>
          {shown?.title ?? 'Angular'} is switched off, by <code>inspectors</code> in the config.
        </p>
      </Empty>
    );
  }
  const { Body, withoutPage } = shown;
  if (page.value || withoutPage === 'itself') return <Body />;
  return (
    <>
      <NoPage isBrief={withoutPage !== undefined} />
      {withoutPage && <Scan id={withoutPage} />}
    </>
  );
}
