import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Call } from '../state/call.ts';
import { Button } from '../ui/Button.tsx';
import { Select } from '../ui/Select.tsx';
import { Empty, LongText } from '../ui/Text.tsx';
import './app.css';
import { AppView, type LogEntry, titleOf } from './view.ts';

const THEMES: [string, string][] = [
  ['light', 'Light'],
  ['dark', 'Dark'],
];
const SIZES: [string, string][] = [
  ['360x640', 'Phone, 360'],
  ['640x480', 'Chat, 640'],
  ['1024x640', 'Wide, 1024'],
];
const MODES: [string, string][] = [
  ['inline', 'Inline'],
  ['fullscreen', 'Fullscreen'],
  ['pip', 'Picture in picture'],
];

/** The call's MCP App, live in its sandbox. The recording answers its own calls. */
export function AppTab({ call }: { call: Call }): JSX.Element {
  const stage = useRef<HTMLDivElement>(null);
  const lastMode = useRef('inline');
  const [theme, setTheme] = useState(matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  const [size, setSize] = useState('640x480');
  const [reloads, setReloads] = useState(0);
  const view = useMemo(() => new AppView(), [call.id, call.status, size, reloads]);
  useLayoutEffect(() => {
    const [width = 0, height = 0] = size.split('x').map(Number);
    const context = { theme, displayMode: lastMode.current };
    if (stage.current) view.open(stage.current, { call: call.id, viewport: { width, height }, context });
    return () => {
      lastMode.current = view.displayMode.peek();
      view.close();
    };
  }, [view]);

  function switchTheme(chosen = 'light'): void {
    setTheme(chosen);
    view.change({ theme: chosen });
  }
  return (
    <>
      <div class="tab-tools">
        <Select label="Theme" value={theme} options={THEMES} onChange={switchTheme} />
        <Select label="Size" value={size} options={SIZES} onChange={(chosen) => setSize(chosen ?? size)} />
        <Select
          label="Display mode"
          value={view.displayMode.value}
          options={MODES}
          onChange={(displayMode) => view.change({ displayMode })}
        />
        <Button onClick={() => setReloads(reloads + 1)}>Reload</Button>
      </div>
      <div class="tab-body app-tab">
        <div class="app-stage" data-theme={theme}>
          {view.error.value && <Empty>{view.error.value}</Empty>}
          <div ref={stage} />
        </div>
        <ol class="app-log" aria-label="Messages of the view">
          {view.log.value.map((entry) => (
            <Entry key={entry.number} entry={entry} />
          ))}
        </ol>
      </div>
    </>
  );
}

function Entry({ entry: { from, message } }: { entry: LogEntry }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary class="clip">
          <span class="muted">{from === 'view' ? 'view → ' : 'host → '}</span>
          {titleOf(message)}
        </summary>
        {isOpen && <LongText text={JSON.stringify(message, null, 2)} />}
      </details>
    </li>
  );
}
