import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { counted, exactClock } from '../../format.ts';
import { go, route } from '../../state/route.ts';
import { useSize } from '../../ui/axis.tsx';
import { Button } from '../../ui/Button.tsx';
import { Select } from '../../ui/Select.tsx';
import { Empty } from '../../ui/Text.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action, Find } from '../parts/fields.tsx';
import { Answer, Detail, Head, Section } from '../parts/frame.tsx';
import { At, To } from '../parts/links.tsx';
import { moveFocus } from '../parts/roving.ts';
import { preview, Value } from '../parts/Value.tsx';
import { call, isOn, useTool } from '../tools.ts';
import { BOX, layOut, type Vertex } from './layout.ts';
import type { Listed } from './outline.ts';

interface Signal extends Vertex {
  name?: string;
  kind: string;
  value?: unknown;
  stale?: boolean;
  watched?: boolean;
  finding?: string;
  at?: string;
  history?: { value: unknown; time: number; at?: string }[];
}

const MARGIN = 16;
const nameOf = ({ name, kind }: Signal): string => name || kind;
/** The probe gives a value only for a signal in a field of the app's. The rest are mostly libraries'. */
const isForeign = (node: Signal): boolean =>
  !('value' in node) && !node.reads?.length && !/template|effect/i.test(node.kind);

/** `item` is whose signals to draw, and `part` the chosen node. */
export function Signals(): JSX.Element {
  const { item: scope, part } = route.value;
  const loaded = useTool<{ nodes: Signal[] }>('inspect_signals', { component: scope });
  const kinds =
    useTool<Listed>('list_components', isOn('list_components') ? {} : undefined, 'once').value?.kinds ?? [];
  const nodes = loaded.value?.nodes ?? [];
  const chosen = nodes.find(({ id }) => id === part);
  const [showsForeign, setShowsForeign] = useState(false);
  const foreign = nodes.filter(isForeign).length;
  const drawn = useMemo(
    () => nodes.filter((it) => showsForeign || it === chosen || !isForeign(it)),
    [nodes, showsForeign, chosen],
  );
  return (
    <>
      <Head title="Signals">
        {loaded.value && (
          <span class="muted">{counted(nodes.length, 'node')}; each stands right of what it reads</span>
        )}
      </Head>
      <div class="ng-tools">
        <Find label="Find a signal" />
        {foreign > 0 && (
          <Button
            icon="eye"
            label="Signals that are in no public field of the app's classes, such as a library's"
            pressed={showsForeign}
            onClick={() => setShowsForeign(!showsForeign)}
          >
            {counted(foreign, 'other')}
          </Button>
        )}
        <Select
          label="Whose signals"
          value={scope}
          options={[
            ['', 'The whole page'],
            ['root', 'Root services'],
            ...kinds.map(({ name }): [string, string] => [name, name]),
          ]}
          onChange={(item) => go({ item, part: undefined })}
        />
      </div>
      <div class="ng-split">
        <div class="ng-main">
          <Answer of={loaded}>{() => <Graph all={drawn} chosen={chosen} />}</Answer>
        </div>
        {chosen && <Chosen key={chosen.id} node={chosen} all={nodes} />}
      </div>
    </>
  );
}

/** The nodes whose names match, and their neighbours. */
function around(all: Signal[], find: string): Signal[] {
  const found = all.filter((it) => nameOf(it).toLowerCase().includes(find.toLowerCase()));
  const [ids, sources] = [
    new Set(found.map(({ id }) => id)),
    new Set(found.flatMap(({ reads = [] }) => reads)),
  ];
  return all.filter(({ id, reads }) => ids.has(id) || sources.has(id) || reads?.some((it) => ids.has(it)));
}

function Graph({ all, chosen }: { all: Signal[]; chosen?: Signal }): JSX.Element {
  const { find = '' } = route.value;
  const element = useRef<HTMLDivElement>(null);
  const { width } = useSize(element);
  const nodes = useMemo(() => around(all, find), [all, find]);
  const places = useMemo(() => layOut(nodes, width - 2 * MARGIN), [nodes, width]);
  const extent = (axis: 'x' | 'y'): number => Math.max(0, ...[...places.values()].map((it) => it[axis]));
  const tabStop = chosen && places.has(chosen.id) ? chosen.id : places.keys().next().value;
  const edges = nodes.flatMap(({ id, reads = [] }) =>
    reads.map((source) => {
      const [from, to] = [places.get(source), places.get(id)];
      if (!from || !to) return null;
      const [x1, y1, x2, y2] = [from.x + BOX.width, from.y + BOX.height / 2, to.x - 1, to.y + BOX.height / 2];
      const d = `M${x1} ${y1}C${x1 + 24} ${y1} ${x2 - 28} ${y2} ${x2 - 4} ${y2}H${x2}m-5 -3.5l5 3.5l-5 3.5`;
      return <path key={`${source} ${id}`} d={d} data-lit={chosen?.id === id || chosen?.id === source} />;
    }),
  );
  return (
    <div class="scroll ng-canvas" ref={element}>
      {nodes.length === 0 && (
        <Empty>{all.length ? 'No signal matches.' : 'There are no signals here.'}</Empty>
      )}
      <div
        class="ng-graph"
        role="toolbar"
        aria-label="Signal graph"
        style={{
          width: `${extent('x') + BOX.width + MARGIN}px`,
          height: `${extent('y') + BOX.height + MARGIN}px`,
        }}
        onKeyDown={moveFocus}
      >
        <svg aria-hidden="true">{edges}</svg>
        {nodes.map((node) => (
          <button
            key={node.id}
            type="button"
            class="ng-signal"
            title={nameOf(node)}
            data-kind={node.kind}
            aria-pressed={node === chosen}
            tabIndex={node.id === tabStop ? 0 : -1}
            style={{ left: `${places.get(node.id)?.x}px`, top: `${places.get(node.id)?.y}px` }}
            onClick={() => go({ part: node.id }, chosen ? 'replace' : 'push')}
          >
            <strong class="clip">{nameOf(node)}</strong>
            <span class="clip">
              <span class={node.finding ? 'failed' : 'muted'}>
                {[node.kind, node.stale && 'stale', node.finding && 'frozen'].filter(Boolean).join(', ')}
              </span>{' '}
              <code>{node.value === '[UNSET]' ? 'not run yet' : preview(node.value, 40)}</code>
            </span>
          </button>
        ))}
      </div>
    </div>
  );
}

function Chosen({ node, all }: { node: Signal; all: Signal[] }): JSX.Element {
  const { id, name = '', kind, watched, history = [], reads = [] } = node;
  const [holder, ...field] = name.split('.');
  const scope = route.value.item;
  // Of several instances of a class, only an id tells which one is meant.
  const owner = useTool<{ name: string }>(
    'inspect_component',
    /^c\d+$/.test(scope ?? '') ? { component: scope } : undefined,
    'once',
  );
  const component = owner.value?.name === holder ? scope : holder;
  const isWritable = ['signal', 'linkedSignal'].includes(kind) && field.length > 0 && isOn('set_signal');
  const neighbours = {
    Reads: all.filter((it) => reads.includes(it.id)),
    'Read by': all.filter((it) => it.reads?.includes(id)),
  };
  const watch = 'value' in node && (
    <Action
      tool="watch_signal"
      args={{ node: id, watch: !watched, stacks: true }}
      icon="eye"
      done={watched ? 'Stopped watching' : 'Watching'}
    >
      {watched ? 'Stop watching' : 'Watch'}
    </Action>
  );
  return (
    <Detail title={nameOf(node)} at={node.at} actions={watch} onClose={() => go({ part: undefined })}>
      {node.finding && <p class="banner">{node.finding}</p>}
      {'value' in node && (
        <Section title="Value">
          <Value
            of={node.value}
            writerOf={(path) =>
              isWritable
                ? (value) => call('set_signal', { component, property: [...field, ...path].join('.'), value })
                : undefined
            }
          />
        </Section>
      )}
      {Object.entries(neighbours).map(
        ([title, others]) =>
          others.length > 0 && (
            <Section key={title} title={title}>
              <p class="ng-line">
                {others.map((it) => (
                  <To key={it.id} route={{ part: it.id }}>
                    {nameOf(it)}
                  </To>
                ))}
              </p>
            </Section>
          ),
      )}
      {history.length > 0 && (
        <Section title="Changes">
          {history.toReversed().map(({ time, value, at }, index) => (
            <p key={index} class="ng-line">
              <span class="muted">{exactClock(time)}</span>
              <code>{preview(value)}</code>
              <At at={at} />
            </p>
          ))}
        </Section>
      )}
      <Section title="About">
        <Facts of={node} without={['name', 'value', 'reads', 'history', 'finding', 'at', 'watched']} />
      </Section>
    </Detail>
  );
}
