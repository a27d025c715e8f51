// The Traffic pane: runs at the side, a view of the calls, and the drawer.

import { computed, signal } from '@preact/signals';
import type { ComponentType, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { Drawer } from '../drawer/Drawer.tsx';
import { importFiles } from '../state/actions.ts';
import { about } from '../state/connection.ts';
import type { Feed } from '../state/feed.ts';
import { useWindowEvent } from '../state/load.ts';
import { go, href, NO_SELECTION, route } from '../state/route.ts';
import { isFiltered, runs, scope } from '../state/scope.ts';
import { feed, filterError, isPicking, selectedId } from '../state/traffic.ts';
import { Button } from '../ui/Button.tsx';
import { Empty } from '../ui/Text.tsx';
import { Overview } from '../views/Overview.tsx';
import { Problems } from '../views/Problems.tsx';
import { Sessions } from '../views/Sessions.tsx';
import { Stream } from '../views/Stream.tsx';
import { Timeline } from '../views/Timeline.tsx';
import { Waterfall } from '../views/Waterfall.tsx';
import { FilterBar } from './FilterBar.tsx';
import { isHelpOpen } from './Help.tsx';
import { focusList, offerListFocus, useKeys } from './keys.ts';
import { ScopeHead } from './ScopeHead.tsx';
import { Sidebar } from './Sidebar.tsx';
import { Welcome } from './Welcome.tsx';

interface View {
  id: string | undefined;
  title: string;
  Body: ComponentType<{ feed: Feed }>;
}

const VIEWS: [View, ...View[]] = [
  { id: undefined, title: 'Stream', Body: Stream },
  { id: 'timeline', title: 'Timeline', Body: Timeline },
  { id: 'waterfall', title: 'Waterfall', Body: Waterfall },
  { id: 'overview', title: 'Overview', Body: Overview },
  { id: 'problems', title: 'Problems', Body: Problems },
  { id: 'compare', title: 'Compare', Body: Sessions },
];

const view = computed(() => VIEWS.find(({ id }) => id === route.value.view) ?? VIEWS[0]);
/** The sidebar shows by default where there is room for it; this is the other state. */
const isSidebarToggled = signal(false);
const isDropping = signal(false);
const isStoreEmpty = computed(
  () => runs.value?.length === 0 && !isFiltered.value && feed.value?.entries.value.length === 0,
);

export function TrafficBar(): JSX.Element {
  return (
    <>
      <Button
        icon="sidebar"
        label="Runs and sessions"
        onClick={() => (isSidebarToggled.value = !isSidebarToggled.value)}
      />
      <nav class="tabs" aria-label="Views">
        {VIEWS.map(({ id, title }) => (
          <a key={title} href={href({ view: id })} aria-current={id === view.value.id && 'page'}>
            {title}
          </a>
        ))}
      </nav>
    </>
  );
}

export function Traffic(): JSX.Element {
  if (about.value?.showsTraffic) return <Workspace />;
  return (
    <main class="empty">
      <p>
        Traffic is switched off, by <code>inspectors.traffic</code> in the config.
      </p>
    </main>
  );
}

function Workspace(): JSX.Element {
  useKeys({
    ...Object.fromEntries(VIEWS.map(({ id }, index) => [index + 1, () => go({ view: id })])),
    '?': () => (isHelpOpen.value = true),
    Escape: stepBack,
  });
  useFileDrop();
  const [{ Body, title }, shown] = [view.value, feed.value];
  const isLoaded = shown !== undefined;
  useEffect(() => {
    offerListFocus();
  }, [Body, isLoaded]);
  useEffect(() => {
    // A view has no scroll position of its own to go back to.
    if (selectedId.value === undefined && shown?.newer.value === null) shown.follow();
  }, [Body]);
  useEffect(() => {
    if (matchMedia('(width < 860px)').matches) isSidebarToggled.value = false;
  }, [scope.value]);

  return (
    <div class="traffic" data-toggled={isSidebarToggled.value}>
      <Sidebar />
      {isStoreEmpty.value ? (
        <Welcome />
      ) : (
        <main class="work" data-detailed={selectedId.value !== undefined}>
          <ScopeHead />
          <FilterBar />
          <section class="view" aria-label={title} data-stale={filterError.value !== undefined}>
            {shown ? <Body feed={shown} /> : <Empty>{filterError.value === undefined && 'Loading…'}</Empty>}
          </section>
          {selectedId.value !== undefined && <Drawer id={selectedId.value} />}
        </main>
      )}
      {isDropping.value && <div class="drop">Drop an export to import it</div>}
    </div>
  );
}

function stepBack(): void {
  const shown = feed.peek();
  if (isPicking.value) isPicking.value = false;
  else if (shown?.search.value && !shown.isStopped.value) shown.setStopped(true);
  else go(route.value.diff ? { diff: undefined } : NO_SELECTION);
  focusList();
}

function useFileDrop(): void {
  useWindowEvent('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files') || about.value?.readOnly) return;
    event.preventDefault();
    isDropping.value = true;
  });
  useWindowEvent('dragleave', ({ relatedTarget }) => {
    if (!relatedTarget) isDropping.value = false;
  });
  useWindowEvent('drop', (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    isDropping.value = false;
    void importFiles([...event.dataTransfer.files]);
  });
}
