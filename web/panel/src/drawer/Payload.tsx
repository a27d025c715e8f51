import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted, jsonPath, size } from '../format.ts';
import type { JsonNode } from '../json/lazy.ts';
import { MAX_MATCHES, patternOf, search } from '../json/search.ts';
import { Tree } from '../json/Tree.tsx';
import { ask } from '../state/api.ts';
import type { Call } from '../state/call.ts';
import { useLoaded } from '../state/load.ts';
import { isOpen } from '../state/traffic.ts';
import type { Change, Comparison, Path } from '../types.ts';
import { Button } from '../ui/Button.tsx';
import { Icon } from '../ui/Icon.tsx';
import { hasOutcome } from '../ui/marks.tsx';
import { Empty } from '../ui/Text.tsx';

/** What went in against what came out, and where in its message each is. */
interface Turnaround extends Comparison {
  leftRoot: Path;
  rightRoot: Path;
}

export function Payload({ call }: { call: Call }): JSX.Element {
  const { id, request, response } = call;
  const [text, setText] = useState('');
  const [turns, setTurns] = useState(0);
  const [isDiffing, setDiffing] = useState(false);

  const roots = [request, response].filter((root) => root !== undefined);
  const matches = useLoaded(text ? `${call.isRevealed} ${call.status} ${text}` : undefined, {
    load: (signal) => search(roots, text, signal),
    isFinal: () => true,
  }).value;
  const at = matches?.length ? ((turns % matches.length) + matches.length) % matches.length : -1;
  const found = {
    pattern: useMemo(() => (text ? patternOf(text) : undefined), [text]),
    match: matches?.[at],
  };

  const diff = useLoaded(isDiffing && response ? String(id) : undefined, {
    load: (signal) => ask<Turnaround>('turnaround', { id }, signal),
    isFinal: () => true,
  }).value;
  const [left, right] = useMemo(
    () => [
      marksIn(request, diff?.leftRoot, diff, 'added'),
      marksIn(response, diff?.rightRoot, diff, 'removed'),
    ],
    [diff, request, response],
  );

  return (
    <>
      <div class="tab-tools">
        <label class="field">
          <Icon name="search" />
          <input
            type="text"
            aria-label="Find in the payload"
            placeholder="Find"
            spellcheck={false}
            value={text}
            onInput={({ currentTarget }) => {
              setText(currentTarget.value);
              setTurns(0);
            }}
            onKeyDown={({ key, shiftKey }) => {
              if (key === 'Enter') setTurns(turns + (shiftKey ? -1 : 1));
              if (key === 'Escape') setText('');
            }}
          />
          <output class="muted nowrap">
            {text &&
              (matches ? `${at + 1}/${matches.length}${matches.length < MAX_MATCHES ? '' : '+'}` : '…')}
          </output>
        </label>
        {text && <Button icon="up" label="Previous match" onClick={() => setTurns(turns - 1)} />}
        {text && <Button icon="down" label="Next match" onClick={() => setTurns(turns + 1)} />}
        {response && (
          <Button
            label="Highlight how the response differs from the request"
            pressed={isDiffing}
            onClick={() => setDiffing(!isDiffing)}
          >
            Differences
          </Button>
        )}
      </div>
      <div class="tab-body">
        {diff && (
          <p class="note">
            <code>{jsonPath(diff.leftRoot)}</code> against <code>{jsonPath(diff.rightRoot)}</code>:{' '}
            {summaryOf(diff)}
          </p>
        )}
        <div class="sides">
          {request ? (
            <Tree
              title={hasOutcome(call) ? 'Request' : 'Message'}
              note={size(call.requestBytes)}
              root={request}
              changes={left}
              {...found}
            />
          ) : (
            <Empty>The request was not recorded.</Empty>
          )}
          {response && (
            <Tree
              title="Response"
              note={size(call.responseBytes ?? 0)}
              root={response}
              changes={right}
              {...found}
            />
          )}
          {!response && hasOutcome(call) && (
            <Empty>{isOpen(call) ? 'Waiting for the response…' : 'No response came.'}</Empty>
          )}
        </div>
      </div>
    </>
  );
}

function marksIn(
  message: JsonNode | undefined,
  root: Path | undefined,
  diff: Comparison | undefined,
  absent: Change['kind'],
): Map<JsonNode, Change['kind']> {
  const marks = new Map<JsonNode, Change['kind']>();
  for (const { kind, path } of diff?.changes ?? []) {
    const node = kind === absent ? undefined : message?.get(...(root ?? []), ...path);
    if (node) marks.set(node, kind);
  }
  return marks;
}

export function summaryOf({ changes, omitted }: Comparison): string {
  const masked = changes.filter(({ kind }) => kind === 'masked').length;
  const differences = changes.length - masked + omitted;
  return [
    differences > 0 ? counted(differences, 'difference') : 'no differences',
    omitted > 0 && `the last ${omitted} not shown`,
    masked > 0 && `${counted(masked, 'masked value')} not compared`,
  ]
    .filter(Boolean)
    .join(', ');
}
