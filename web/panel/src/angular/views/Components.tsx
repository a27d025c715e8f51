import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { counted } from '../../format.ts';
import { messageOf } from '../../state/api.ts';
import { go, route } from '../../state/route.ts';
import { Button } from '../../ui/Button.tsx';
import { Icon } from '../../ui/Icon.tsx';
import { type Column, fileOf, Table } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action, Find, OFF } from '../parts/fields.tsx';
import { Answer, Detail, Head, Section } from '../parts/frame.tsx';
import { To, viewRoute } from '../parts/links.tsx';
import { type Access, Value } from '../parts/Value.tsx';
import { call, doing, isOn, pageId, useTool } from '../tools.ts';
import { type Listed, type Node, nodesOf, visible } from './outline.ts';

export function Components(): JSX.Element {
  const { item, find } = route.value;
  const [showsAll, setShowsAll] = useState(false);
  const listed = useTool<Listed>('list_components', showsAll || find ? { libraries: true } : {});
  return (
    <>
      <Head title="Components">
        {listed.value && <span class="muted">{counted(listed.value.total, 'component')}</span>}
      </Head>
      <div class="ng-tools">
        <Find label="Find a class, tag or directive" />
        {(showsAll || listed.value?.leftOut) && (
          <Button
            icon="eye"
            label="Libraries' components, and the elements that have only directives"
            pressed={showsAll}
            onClick={() => setShowsAll(!showsAll)}
          >
            Libraries
          </Button>
        )}
        <Picker />
      </div>
      <div class="ng-split">
        <div class="ng-main">
          <Answer of={listed}>{(value) => <Tree listed={value} />}</Answer>
        </div>
        {item && <Component key={item} wanted={item} />}
      </div>
    </>
  );
}

function Tree({ listed }: { listed: Listed }): JSX.Element {
  const { item, find = '' } = route.value;
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const nodes = useMemo(() => nodesOf(listed), [listed]);
  const rows = useMemo(() => visible(nodes, folded, find), [nodes, folded, find]);
  const chosen = useMemo(
    () => nodes.find(({ id, name, tag }) => item && [id, name, tag].includes(item)),
    [nodes, item],
  );
  const toggle = ({ id }: Node): void =>
    setFolded(new Set(folded.has(id) ? [...folded].filter((it) => it !== id) : [...folded, id]));
  useEffect(() => {
    const hiding = new Set(folded);
    for (let above = chosen?.parent; above; above = above.parent) hiding.delete(above.id);
    if (hiding.size < folded.size) setFolded(hiding);
  }, [chosen?.id]);

  function onKeyDown({ key, altKey, metaKey }: KeyboardEvent): void {
    if (!chosen || altKey || metaKey) return;
    const isOpen = chosen.below > 0 && !folded.has(chosen.id);
    if (key === 'ArrowRight' ? folded.has(chosen.id) : key === 'ArrowLeft' && isOpen) toggle(chosen);
    else if (key === 'ArrowLeft' && chosen.parent) go({ item: chosen.parent.id }, 'replace');
  }
  function onClick({ target }: MouseEvent): void {
    const id = (target as Element).closest<HTMLElement>('[data-folds]')?.dataset.folds;
    const node = id && nodes.find((it) => it.id === id);
    if (node) toggle(node);
  }

  const draw = (node: Node): JSX.Element => (
    <span class="ng-node" style={{ '--depth': node.depth }}>
      <span class="ng-fold" data-folds={node.below ? node.id : undefined} data-open={!folded.has(node.id)}>
        {node.below > 0 && <Icon name="chevron" />}
      </span>
      {node.name && <strong>{node.name}</strong>}
      <code class="json-key">{`<${node.tag}>`}</code>
      <span class="muted clip">{node.rest}</span>
      {folded.has(node.id) && <span class="tag">{`${node.below} folded`}</span>}
    </span>
  );
  const columns: Column<Node>[] = [
    ['Tree', 'grow', draw],
    ['Source', 'w160 muted minor', ({ at }) => fileOf(at)],
    ['Id', 'w50 muted', ({ id }) => id],
  ];
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these events come from the list inside
    <div class="view" onKeyDown={onKeyDown} onClick={onClick}>
      <Table
        label="Components"
        rows={rows}
        idOf={({ id }) => id}
        columns={columns}
        selected={chosen?.id}
        empty="No component matches."
      />
    </div>
  );
}

function Picker(): JSX.Element {
  const [isPicking, setPicking] = useState(false);
  const cancel = useRef<() => unknown>(undefined);
  useEffect(() => () => void cancel.current?.(), []);
  async function pick(): Promise<string> {
    const page = pageId.peek();
    cancel.current = () => call('pick_component', { cancel: true, page }).catch(() => undefined);
    setPicking(true);
    try {
      const { picked } = await call<{ picked: { id: string; name: string } | null }>('pick_component', {
        page,
      });
      if (picked) go(viewRoute('components', picked.id));
      return picked ? `Picked ${picked.name}` : 'Nothing was picked';
    } finally {
      cancel.current = undefined;
      setPicking(false);
    }
  }
  return (
    <Button
      icon="pick"
      look="outlined"
      pressed={isPicking}
      disabled={!isOn('pick_component')}
      label={isOn('pick_component') ? 'Select a component by clicking it in the app' : OFF}
      onClick={() => (isPicking ? cancel.current?.() : doing('pick', pick))}
    >
      {isPicking ? 'Click in the app…' : 'Pick'}
    </Button>
  );
}

interface Inspected {
  id: string;
  name: string;
  at?: string;
  inputs: object;
  properties: object;
  outputs: { name: string; listened: boolean }[];
  signals: string[];
  directives: { id: string; name: string }[];
  services: { field: string; service: string; from?: string; shadows?: string }[];
}

function accessTo({ id: component, inputs, outputs, signals }: Inspected): Access {
  return {
    read: { tool: 'inspect_component', args: { component } },
    writerOf(path) {
      const [field = ''] = path;
      const isSignal = signals.includes(field);
      const isModel = outputs.some(({ name }) => name === `${field}Change`);
      const tool = isSignal ? 'set_signal' : 'set_component_property';
      if (!isOn(tool) || (isSignal && field in inputs && !isModel)) return undefined;
      const property = path.join('.');
      return (value) =>
        call(tool, { component, property, value }).catch((error) => {
          // A signal inside a plain object looks like its value.
          if (!messageOf(error).endsWith('use set_signal')) throw error;
          return call('set_signal', { component, property, value });
        });
    },
  };
}

function Component({ wanted }: { wanted: string }): JSX.Element {
  const loaded = useTool<Inspected>('inspect_component', { component: wanted, depth: 2, limit: 100 });
  const { id = wanted, name = wanted, at } = loaded.value ?? {};
  const actions = (
    <>
      <Action tool="highlight" args={{ component: id }} icon="eye" done="Outlined in the app">
        Show in the app
      </Action>
      {isOn('inspect_signals') && <To route={viewRoute('signals', id)}>Signal graph</To>}
      {isOn('inspect_providers') && <To route={viewRoute('injectors', id)}>Injectors</To>}
    </>
  );
  return (
    <Detail title={name} at={at} actions={actions}>
      <Answer of={loaded}>{(it) => <State of={it} />}</Answer>
    </Detail>
  );
}

function State({ of }: { of: Inspected }): JSX.Element {
  const { inputs, properties, outputs, directives, services } = of;
  const shownAbove = ['id', 'name', 'tag', 'at', 'inputs', 'properties', 'outputs', 'directives', 'services'];
  return (
    <>
      {Object.entries({ Inputs: inputs, State: properties }).map(
        ([title, values]) =>
          Object.keys(values).length > 0 && (
            <Section key={title} title={title}>
              <Value of={values} {...accessTo(of)} />
            </Section>
          ),
      )}
      {services.length > 0 && (
        <Section title="Services">
          {services.map(({ field, service, from, shadows }) => (
            <p key={field} class="ng-line">
              <code class="json-key">{field}</code>
              <To route={viewRoute('injectors', `${from?.split(' ').at(-1) ?? of.id}/${service}`)}>
                {service}
              </To>
              {from && <span class="muted">from {from}</span>}
              {shadows && <span class="tag">{`not the one in ${shadows}`}</span>}
            </p>
          ))}
        </Section>
      )}
      {directives.length > 0 && (
        <Section title="On the same element">
          <p class="ng-line">
            {directives.map(({ id, name }) => (
              <To key={id} route={{ item: id }}>
                {name}
              </To>
            ))}
          </p>
        </Section>
      )}
      <Section title="About">
        <Facts
          of={{
            ...of,
            emits: outputs.map(({ name, listened }) => (listened ? name : `${name} (no listener)`)),
          }}
          without={shownAbove}
        />
      </Section>
    </>
  );
}
