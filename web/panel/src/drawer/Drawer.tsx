import { signal } from '@preact/signals';
import type { ComponentType, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { AppTab } from '../app/AppTab.tsx';
import { hasUi } from '../app/view.ts';
import { exactClock, millis, nameOf, tokens } from '../format.ts';
import { focusList, useKeys } from '../shell/keys.ts';
import { type Call, loadCall } from '../state/call.ts';
import { useLoaded } from '../state/load.ts';
import { go, href, NO_SELECTION, route } from '../state/route.ts';
import { homeOf, hrefWithin, scope, scoped } from '../state/scope.ts';
import { comparedId, isOpen, isPicking } from '../state/traffic.ts';
import { clamp, drag } from '../ui/axis.tsx';
import { Button } from '../ui/Button.tsx';
import { Badge, Direction, Duration, hasOutcome, Server } from '../ui/marks.tsx';
import { Empty, MASK, Unmask } from '../ui/Text.tsx';
import { Bytes } from './Bytes.tsx';
import { Compare } from './Compare.tsx';
import { blocksOf, Content } from './Content.tsx';
import { Events } from './Events.tsx';
import { Http } from './Http.tsx';
import { Payload } from './Payload.tsx';
import { canResend, Resend } from './Resend.tsx';
import { Schema } from './Schema.tsx';

interface Tab {
  id: string;
  title: string;
  /** Whether the call has anything for this tab. */
  applies: (call: Call) => unknown;
  Body: ComponentType<{ call: Call }>;
}

const TABS: [Tab, ...Tab[]] = [
  { id: 'payload', title: 'Payload', applies: () => true, Body: Payload },
  { id: 'content', title: 'Content', applies: (call) => blocksOf(call).length, Body: Content },
  { id: 'app', title: 'App', applies: (call) => hasUi(call.definition?.raw), Body: AppTab },
  {
    id: 'events',
    title: 'Events',
    applies: (call) => call.related.length + call.stderr.length,
    Body: Events,
  },
  { id: 'schema', title: 'Schema', applies: (call) => call.definition, Body: Schema },
  { id: 'http', title: 'HTTP', applies: (call) => call.http, Body: Http },
  { id: 'bytes', title: 'Bytes', applies: () => true, Body: Bytes },
  { id: 'resend', title: 'Send again', applies: canResend, Body: Resend },
];

/** The drawer's share of the height, in percent. */
const height = signal(52);
const resize = (to: number): number => (height.value = clamp(Math.round(to), 20, 85));

export function Drawer({ id }: { id: number }): JSX.Element {
  const [revealed, setRevealed] = useState<number>();
  const reveal = revealed === id;
  const { value, stale, error } = useLoaded(`${id} ${reveal}`, {
    load: (signal) => loadCall(id, reveal, signal),
    isFinal: (call) => !isOpen(call),
  });
  const call = value ?? stale;
  useLayoutEffect(() => setRevealed(undefined), [id]);
  useLayoutEffect(() => {
    if (scope.value === undefined && (value || error)) go(value ? homeOf(value) : { run: 'all' }, 'replace');
  }, [value, error, scope.value]);

  const close = (): void => {
    go(NO_SELECTION);
    focusList();
  };
  return (
    <section
      class="drawer"
      aria-label="Details"
      aria-busy={!value && !error}
      style={{ height: `${height.value}%` }}
    >
      <Handle />
      <header class="drawer-head">
        {call ? <Title call={call} /> : <h2>{`Call ${id}`}</h2>}
        <span class="actions">
          {call && <Actions call={call} onReveal={(on) => setRevealed(on ? id : undefined)} />}
          <Button icon="close" label="Close (Esc)" onClick={close} />
        </span>
      </header>
      {isPicking.value && (
        <p class="banner">Pick the call to compare with: click it, or use ↑ ↓ and Enter.</p>
      )}
      <Unmask.Provider value={reveal || comparedId.value ? undefined : () => setRevealed(id)}>
        {!call && <Empty>{error ?? 'Loading…'}</Empty>}
        {call &&
          (comparedId.value ? <Compare call={call} otherId={comparedId.value} /> : <Tabs call={call} />)}
      </Unmask.Provider>
    </section>
  );
}

function Handle(): JSX.Element {
  const element = useRef<HTMLHRElement>(null);
  function onPointerDown(press: PointerEvent): void {
    const box = element.current?.closest('main')?.getBoundingClientRect();
    press.preventDefault();
    if (box) drag(press, ({ clientY }) => resize((100 * (box.bottom - clientY)) / box.height));
  }
  return (
    <hr
      class="handle"
      ref={element}
      tabIndex={0}
      aria-label="Height of the details"
      aria-valuenow={height.value}
      onPointerDown={onPointerDown}
      onKeyDown={({ key }) => resize(height.value + ({ ArrowUp: 5, ArrowDown: -5 }[key] ?? 0))}
    />
  );
}

function Title({ call }: { call: Call }): JSX.Element {
  const { id, session, tool, method, parent, responseBytes, httpStatus, marks = [] } = call;
  return (
    <>
      <h2>
        <Direction row={call} />
        <span class="clip">{nameOf(call)}</span>
      </h2>
      <Badge row={call} />
      <span class="facts">
        {hasOutcome(call) && (
          <span>
            <Duration row={call} />
          </span>
        )}
        <a
          href={href({ ...scoped({ session: String(session) }), call: String(id) })}
          title="Open its session"
        >
          <Server name={call.server} />
        </a>
        <span>{`#${id}`}</span>
        {parent && <a href={hrefWithin({ call: String(parent) })}>{`part of #${parent}`}</a>}
        {tool && <span>{method}</span>}
        {httpStatus && <span>{`HTTP ${httpStatus}`}</span>}
        <span>{exactClock(millis(call.startedAt))}</span>
        {responseBytes !== null && <span>{`${tokens(call.tokens)} tokens`}</span>}
        {marks.map((mark) => (
          <span key={mark}>{mark.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}</span>
        ))}
      </span>
    </>
  );
}

function Actions({ call, onReveal }: { call: Call; onReveal: (reveal: boolean) => void }): JSX.Element {
  const hasMasks = useMemo(() => [call.request, call.response].some((it) => it?.raw.includes(MASK)), [call]);
  const isComparing = comparedId.value !== undefined;
  function compare(): void {
    if (isComparing) go({ diff: undefined });
    else isPicking.value = !isPicking.value;
    focusList();
  }
  useKeys({ d: compare });
  return (
    <>
      {(hasMasks || call.isRevealed) && !isComparing && (
        <Button icon="eye" pressed={call.isRevealed} onClick={() => onReveal(!call.isRevealed)}>
          Unmask
        </Button>
      )}
      <Button
        icon="compare"
        label="Compare with another call (d)"
        pressed={isComparing || isPicking.value}
        onClick={compare}
      >
        Compare
      </Button>
    </>
  );
}

function Tabs({ call }: { call: Call }): JSX.Element {
  const tabs = useMemo(() => TABS.filter(({ applies }) => applies(call)), [call]);
  const tab = tabs.find(({ id }) => id === route.value.tab) ?? TABS[0];
  const turn = (by: number) => (): void =>
    go({ tab: tabs.at((tabs.indexOf(tab) + by) % tabs.length)?.id }, 'replace');
  useKeys({ '[': turn(-1), ']': turn(1) });
  return (
    <>
      {call.error && <p class={call.failed ? 'alert' : 'banner'}>{call.error}</p>}
      <div class="drawer-body">
        <nav class="tabs" aria-label="Parts of the call">
          {tabs.map(({ id, title }) => (
            <a key={id} href={href({ tab: id })} aria-current={id === tab.id && 'page'}>
              {title}
            </a>
          ))}
        </nav>
        <tab.Body key={call.id} call={call} />
      </div>
    </>
  );
}
