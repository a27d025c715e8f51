import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { duration, exactClock, size } from '../../format.ts';
import { JsonNode } from '../../json/lazy.ts';
import { Tree } from '../../json/Tree.tsx';
import { Button } from '../../ui/Button.tsx';
import { LongText } from '../../ui/Text.tsx';
import { Browse, type Column } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action, Ask, Input, jsonOrText } from '../parts/fields.tsx';
import { Answer, Detail, Lint, Parts, Section, Status } from '../parts/frame.tsx';
import { To } from '../parts/links.tsx';
import { Rules } from '../parts/Rules.tsx';
import { trackOf } from '../parts/track.tsx';
import { preview } from '../parts/Value.tsx';
import { act, download, isOn, useTool } from '../tools.ts';

interface Message {
  headers?: Record<string, string>;
  body?: string;
}

interface Call {
  id: number;
  side: string;
  method: string;
  url: string;
  status?: number;
  startedAt: string;
  ms?: number;
  bytes?: number;
  flags?: string[];
  at?: string;
  request?: Message;
  response?: Message;
}

interface Rule {
  id: string;
  enabled: boolean;
  pattern: string;
  method?: string;
  status?: number;
  delayMs?: number;
  chance?: number;
  body?: unknown;
}

export function Http(): JSX.Element {
  const inForce = useTool<{ rules: Rule[] }>('list_http_rules', {}).value?.rules.filter(
    (it) => it.enabled,
  ).length;
  return (
    <Parts
      title="HTTP"
      parts={[
        [undefined, 'Calls', Calls],
        ['rules', inForce ? `Rules (${inForce} on)` : 'Rules', HttpRules],
        ['lint', 'Lint', HttpLint],
      ]}
    >
      <Button icon="export" onClick={() => download('export_har', { toFile: false }, 'har', 'calls.har')}>
        Export HAR
      </Button>
    </Parts>
  );
}

const HttpLint = (): JSX.Element => <Lint of={useTool('lint_http', {})} />;
const isPending = ({ flags }: Call): boolean => Boolean(flags?.includes('pending'));
const hasFailed = (it: Call): boolean =>
  !isPending(it) && !it.flags?.includes('cancelled') && (it.status === 0 || (it.status ?? 0) >= 400);

function outcomeOf(it: Call): JSX.Element {
  if (isPending(it)) return <Status is="pending" />;
  if (it.flags?.includes('cancelled')) return <Status is="cancelled" />;
  return <Status is={it.status === 0 ? 'failed' : it.status} />;
}

const columnsOf = (calls: Call[]): Column<Call>[] => [
  ['Time', 'w90 muted minor', ({ startedAt }) => exactClock(Date.parse(startedAt))],
  ['Method', 'w50', ({ method }) => <strong>{method}</strong>],
  [
    'URL',
    'grow',
    ({ url, side, flags = [] }) => (
      <>
        {[...flags, side]
          .filter((it) => !['client', 'pending', 'cancelled'].includes(it))
          .map((it) => (
            <span key={it} class="tag">
              {it}
            </span>
          ))}
        <code>{url}</code>
      </>
    ),
  ],
  ['Status', 'w70', outcomeOf],
  ['Size', 'w70 figure minor', ({ bytes }) => bytes !== undefined && size(bytes)],
  ['Took', 'w70 figure', ({ ms }) => ms !== undefined && duration(ms)],
  trackOf(calls, (it) => ({ start: Date.parse(it.startedAt), ms: it.ms, failed: hasFailed(it) })),
];

function Calls(): JSX.Element {
  return (
    <Answer of={useTool<{ total: number; calls: Call[] }>('list_http_calls', { limit: 200 })}>
      {({ total, calls }) => (
        <Browse
          label="Calls"
          rows={calls}
          total={total}
          idOf={({ id }) => id}
          columns={columnsOf(calls)}
          hasFailed={hasFailed}
          empty="The page has made no HTTP call yet."
          detail={(row) => <Chosen row={row} />}
        />
      )}
    </Answer>
  );
}

function Chosen({ row }: { row: Call }): JSX.Element {
  const { id, method, url, at } = row;
  const whole = useTool<{ calls: Call[] }>('list_http_calls', { id }).value?.calls[0];
  const pattern = url.replace(/[?#].*/, '');
  const actions = (
    <>
      <Action
        tool="set_http_rule"
        args={{ pattern, method, status: 503 }}
        done={`${method} ${pattern} now fails with 503`}
      >
        Make it fail
      </Action>
      <Action
        tool="set_http_rule"
        args={{ pattern, method, delayMs: 2000 }}
        done={`${method} ${pattern} now takes 2 s more`}
      >
        Make it slow
      </Action>
      <To route={{ part: 'rules', item: undefined, find: undefined }}>Rules</To>
    </>
  );
  return (
    <Detail title={`${method} ${url}`} at={at} actions={actions}>
      <Facts of={row} without={['id', 'method', 'at']} />
      <Side title="Response" message={whole?.response} />
      <Side title="Request" message={whole?.request} />
    </Detail>
  );
}

function Side({ title, message: { headers, body } = {} }: { title: string; message?: Message }): JSX.Element {
  const root = useMemo(
    () => (typeof jsonOrText(body) === 'object' ? new JsonNode(body?.trim() ?? '') : undefined),
    [body],
  );
  return (
    <>
      {root && <Tree title={`${title} body`} root={root} />}
      {body && !root && (
        <Section title={`${title} body`}>
          <pre>
            <LongText text={body} />
          </pre>
        </Section>
      )}
      {headers && (
        <Section title={`${title} headers`}>
          <dl class="pairs mono">
            {Object.entries(headers).map(([name, value]) => [
              <dt key="name">{name}</dt>,
              <dd key="value">{value}</dd>,
            ])}
          </dl>
        </Section>
      )}
    </>
  );
}

const PRESETS = { offline: 'Offline', 'slow-3g': 'Slow 3G', flaky: 'Flaky' };

function effectOf({ status, delayMs, chance, body }: Rule): string {
  const effects = [
    status !== undefined && (status ? `answers ${status}` : 'fails as a network error'),
    body !== undefined && `with ${preview(body)}`,
    delayMs && `waits ${duration(delayMs)}`,
    chance !== undefined && `on ${chance}% of calls`,
  ];
  return effects.filter(Boolean).join(', ');
}

function HttpRules(): JSX.Element {
  const add = ({ pattern, body, ...figures }: Record<string, string | undefined>): Promise<void> => {
    const numbers = Object.fromEntries(Object.entries(figures).map(([name, text]) => [name, Number(text)]));
    return act('add the rule', 'Added the rule', 'set_http_rule', {
      pattern,
      body: jsonOrText(body),
      ...numbers,
    });
  };
  return (
    <>
      {isOn('set_http_rule') && (
        <div class="ng-tools">
          <Ask button="Add rule" onAsk={add}>
            <Input name="pattern" label="Part of the URL; * is any text" isRequired />
            <Input name="status" label="Status" max={599} />
            <Input name="delayMs" label="Delay, ms" max={10_000} />
            <Input name="chance" label="Chance, %" max={100} />
            <Input name="body" label="Body: JSON or text" />
          </Ask>
          {Object.entries(PRESETS).map(([preset, name]) => (
            <Action
              key={preset}
              tool="set_http_rule"
              args={{ preset }}
              look=""
              done={`Added the rule ${name}`}
            >
              {name}
            </Action>
          ))}
        </div>
      )}
      <Answer of={useTool<{ rules: Rule[] }>('list_http_rules', {})}>
        {({ rules }) => (
          <Rules
            all={rules.map((it) => ({
              ...it,
              pattern: [it.method, it.pattern].filter(Boolean).join(' '),
              effect: effectOf(it),
            }))}
            setTool="set_http_rule"
            removeTool="remove_http_rule"
            empty="A rule fails, slows or mocks the calls that it matches, in every page."
          />
        )}
      </Answer>
    </>
  );
}
