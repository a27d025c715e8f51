import { effect, signal } from '@preact/signals';
import type { ComponentType, JSX } from 'preact';
import { Angular, AngularBar, hasAngular } from '../angular/Angular.tsx';
import { notice } from '../state/actions.ts';
import { access } from '../state/api.ts';
import { isOnline } from '../state/connection.ts';
import { href, route } from '../state/route.ts';
import { Button } from '../ui/Button.tsx';
import { Snippet } from '../ui/Text.tsx';
import { FramedSignIn } from './FramedSignIn.tsx';
import { Help, isHelpOpen } from './Help.tsx';
import { Traffic, TrafficBar } from './Traffic.tsx';

interface Pane {
  id: string;
  title: string;
  /** What the pane puts in the top bar. */
  Bar?: ComponentType;
  Body: ComponentType;
}

const PANES: [Pane, ...Pane[]] = [
  { id: 'traffic', title: 'Traffic', Bar: TrafficBar, Body: Traffic },
  { id: 'angular', title: 'Angular', Bar: AngularBar, Body: Angular },
];

const THEME = 'oriel.theme';
const THEMES = ['system', 'light', 'dark'] as const;
const theme = signal(THEMES.find((name) => name === localStorage.getItem(THEME)) ?? 'system');
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

function nextTheme(): void {
  theme.value = THEMES[THEMES.indexOf(theme.value) + 1] ?? 'system';
  localStorage.setItem(THEME, theme.value);
}

export function App(): JSX.Element {
  const pane = PANES.find(({ id }) => id === route.value.pane) ?? PANES[0];
  const isIn = access.value === 'granted';
  return (
    <div class="app">
      <header class="top">
        <h1 class="brand">
          <img src="icon.svg" alt="" width="18" height="18" />
          <span>Oriel</span>
        </h1>
        {isIn && hasAngular.value && (
          <nav class="tabs panes" aria-label="Panes">
            {PANES.map(({ id, title }) => (
              <a key={id} href={href({ pane: id })} aria-current={id === pane.id && 'page'}>
                {title}
              </a>
            ))}
          </nav>
        )}
        {isIn && pane.Bar && <pane.Bar />}
        <span class="spacer" />
        <Button icon={theme.value} label={`Theme: ${theme.value}`} onClick={nextTheme} />
        {isIn && (
          <Button icon="help" label="Filters and keys (?)" onClick={() => (isHelpOpen.value = true)} />
        )}
      </header>
      <div role="status">
        {!isOnline.value && (
          <p class="banner">
            Reconnecting… Is <code>oriel serve</code> running? Taps keep recording without it.
          </p>
        )}
        {notice.value && <p class={notice.value.isError ? 'toast failed' : 'toast'}>{notice.value.text}</p>}
      </div>
      {isIn && <pane.Body />}
      {(access.value === 'missing' || access.value === 'expired') && <SignedOut />}
      {isHelpOpen.value && <Help />}
    </div>
  );
}

function SignedOut(): JSX.Element {
  return (
    <main class="welcome">
      <div>
        <h2>{access.value === 'expired' ? 'This link has expired' : 'This browser is not signed in'}</h2>
        <p>
          Recordings are private, so the panel opens through a link that works once. To get a new one, run:
        </p>
        <Snippet text="oriel open" />
        <p class="muted">Once this browser has opened it, this tab goes on from where it is.</p>
        {window !== top && <FramedSignIn />}
      </div>
    </main>
  );
}
