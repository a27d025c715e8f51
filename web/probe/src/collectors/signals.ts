// The signal graph, read from the nodes behind the signals. Nothing here calls one, but `set`.

import { inZone } from '../core/boot.ts';
import { frameOf } from '../core/code.ts';
import { type Holder, holdersOf, serviceHolders } from '../core/holders.ts';
import { Log } from '../core/log.ts';
import { question, sections } from '../core/questions.ts';
import { classOf, fieldsOf, isObject, numbering, own, type Private, quietly } from '../core/safe.ts';
import { stackHere } from '../core/stack.ts';
import { asStored, describe, isResource, memberOf, nodeOf, shownMember, unwrap } from '../core/values.ts';
import {
  componentAround,
  components,
  findElement,
  HOST,
  type Instance,
  idOf,
  isLibrarys,
  labelOf,
  listed,
} from '../core/views.ts';
import { checkedSteps, isPlainData } from './components.ts';
import { noteLine } from './errors/watch.ts';

const MAX_NODES = 400;
const MAX_WATCHED = 100;
const MAX_HISTORY = 50;
const nodeId = numbering('s');
const writes = new Log<{ id: string; value: unknown; $stack?: string }>('signals', 2000);
const watched = new Set<Private>();

/** Each producer, with the version of it that the node last read. Edges were arrays up to 20.0. */
function producersOf(node: Private): [Private, number][] {
  if (node.producerNode)
    return node.producerNode.map((it: Private, at: number) => [it, node.producerLastReadVersion[at]]);
  const found: [Private, number][] = [];
  for (let link = node.producers; link; link = link.nextProducer)
    found.push([link.producer, link.lastReadVersion]);
  return found;
}

function consumersOf(node: Private): Private[] {
  if (node.liveConsumerNode) return node.liveConsumerNode;
  const found = [];
  for (let link = node.consumers; link; link = link.nextConsumer) found.push(link.consumer);
  return found;
}

/** Nodes have had a `kind` since 19.1. */
function kindOf(node: Private): string {
  if ('applyValueToInputSignal' in node) return 'input';
  if (node.kind && node.kind !== 'unknown') return node.kind;
  if ('computation' in node) return 'computed';
  if ('lView' in node) return 'template';
  return 'value' in node ? 'signal' : 'effect';
}

/** Only a computed that something watches is told of a change, so versions are compared too. */
function isStale(node: Private, seen = new Set<Private>()): boolean {
  if (!('computation' in node) || seen.has(node)) return false;
  seen.add(node);
  return node.dirty || producersOf(node).some(([it, version]) => it.version !== version || isStale(it, seen));
}

/** What the computeds of resources would be now. */
const stored = new WeakMap<object, unknown>();

/** The signals in a holder's fields, with names such as `Cart.items`. */
function signalsOf({ name, instance }: Holder): [Private, string][] {
  return fieldsOf(instance).flatMap(([field, value]): [Private, string][] => {
    if (nodeOf(value)) return [[nodeOf(value), `${name}.${field}`]];
    if (!isResource(value)) return [];
    const parts = ['value', 'status', 'error'].filter((part) => nodeOf(own(value, part)));
    return parts.map((part) => {
      const node = nodeOf(own(value, part));
      stored.set(node, own(asStored(value), part));
      return [node, `${name}.${field}.${part}`];
    });
  });
}

const everyHolder = (all = components()): Holder[] => [
  ...all.map((it) => ({ name: labelOf(it), instance: it.instance })),
  ...serviceHolders(),
];

/** A library's component is shown when it is named. */
const appsHolders = (): Holder[] => everyHolder(components().filter((it) => !isLibrarys(it)));

/** Among several names of one node, the first stays. */
const namesIn = (holders: Holder[]) => new Map(holders.flatMap(signalsOf).reverse());

function nameOfNode(node: Private, names: Map<Private, string>): string | undefined {
  const host = kindOf(node) === 'template' ? node.lView?.[HOST] : undefined;
  return names.get(node) ?? (host?.localName ? `<${host.localName}>` : node.debugName);
}

function factsOf(node: Private, names: Map<Private, string>) {
  const name = nameOfNode(node, names);
  const hasValue = 'value' in node && !kindOf(node).toLowerCase().includes('effect');
  // A node without a field's name may be a library's copy of any value, under no name that masking could go by.
  const value =
    hasValue && names.has(node)
      ? describe(stored.has(node) ? stored.get(node) : node.value, { depth: 2, limit: 10, text: 300 })
      : undefined;
  return { id: nodeId(node), name, kind: kindOf(node), value, stale: isStale(node) || undefined };
}

function findNode(wanted: string, names: Map<Private, string>): Private {
  const isMeant = ([node, name]: [Private, string]) =>
    /^s\d+$/.test(wanted) ? nodeId(node) === wanted : name === wanted || name.endsWith(`.${wanted}`);
  const found = [...names].filter(isMeant);
  if (found.length === 1) return found[0]?.[0];
  if (found.length)
    throw new Error(
      `$manySignals\t${wanted}\t${listed(found.map(([it, name]) => `${nodeId(it)} (${name})`))}`,
    );
  throw new Error(`$noSignal\t${wanted}\t${listed([...new Set(names.values())])}`);
}

question('signals', async ({ component, selector, node: wanted, history = true }) => {
  const around = selector && componentAround(findElement(selector));
  if (selector && !around) throw new Error(`$outsideComponents\t${selector}`);
  const scope = around ? idOf(around.instance) : component;
  const { holders, others } = scope
    ? holdersOf(scope)
    : { holders: wanted ? everyHolder() : appsHolders(), others: undefined };
  const held = holders.flatMap(signalsOf);
  const names = scope ? namesIn([...holders, ...everyHolder()]) : new Map(held.toReversed());
  const templates = holders.flatMap(({ view }) =>
    [view?.[23], view?.[24]].filter((it) => view && it?.lView === view),
  );
  const centre = wanted && findNode(wanted, scope ? namesIn([...holders, ...serviceHolders()]) : names);
  const nodes = new Set<Private>(centre ? [centre] : [...held.map(([it]) => it), ...templates]);
  // A library's node, such as a link's, is shown without its insides, unless it leads to a signal of the app's.
  const leading = new Map<Private, boolean>();
  const isOwn = (node: Private): boolean => {
    if (!leading.has(node)) {
      leading.set(node, false);
      leading.set(
        node,
        names.has(node) ||
          !('computation' in node) ||
          producersOf(node).some(([it]) => names.has(it) || ('computation' in it && isOwn(it))),
      );
    }
    return leading.get(node) ?? false;
  };
  for (const node of centre ? [centre] : nodes) {
    if (nodes.size > MAX_NODES) break;
    if (!isOwn(node)) continue;
    for (const [producer] of producersOf(node)) nodes.add(producer);
    const readers = centre || names.has(node) ? consumersOf(node) : [];
    for (const it of readers) if (centre || !scope || kindOf(it) !== 'template') nodes.add(it);
  }
  const shown = [...nodes].slice(0, MAX_NODES);
  const frames = new Map<unknown, string | undefined>();
  const rows = [];
  for (const node of shown) {
    const code = names.has(node) ? node.computation : (node.userFn ?? node.fn);
    const text = typeof code === 'function' && Function.prototype.toString.call(code);
    if (!frames.has(text)) frames.set(text, await frameOf(code));
    const id = nodeId(node);
    const values = history ? writes.entries.filter((it) => it.id === id).slice(-MAX_HISTORY) : [];
    rows.push({
      ...factsOf(node, names),
      reads:
        !isOwn(node) || kindOf(node) === 'signal' || kindOf(node) === 'input'
          ? undefined
          : producersOf(node).map(([it]) => nodeId(it)),
      changes: 'value' in node ? node.version : undefined,
      watched: watched.has(node) || undefined,
      history: values.length ? values.map(({ value, time, $stack }) => ({ value, time, $stack })) : undefined,
      $at: frames.get(text),
    });
  }
  const note = nodes.size > MAX_NODES ? `$nodesCut\t${MAX_NODES}` : undefined;
  return { others, nodes: rows, note };
});

/** Every write to a node goes to its `value`, whichever function makes it. */
function watch(node: Private, name: string, wantsStacks: boolean): void {
  let { value } = node;
  let last = value;
  const record = () => {
    if (typeof value === 'symbol' || Object.is(value, last)) return;
    last = value;
    const shown = describe(value, { depth: 2, limit: 10, text: 300 });
    writes.add({ id: nodeId(node), value: shown, $stack: wantsStacks ? stackHere() : undefined });
    noteLine(
      'info',
      `Signal changed: ${JSON.stringify(name.split('.').reduceRight((inner, key) => ({ [key]: inner }), shown))}`,
    );
  };
  Object.defineProperty(node, 'value', {
    configurable: true,
    enumerable: true,
    get: () => value,
    set(next) {
      value = next;
      quietly(record);
    },
  });
  watched.add(node);
}

question('watchSignal', ({ node: wanted, watch: isOn = true, stacks = false }) => {
  const names = namesIn(everyHolder());
  const stop = (node: Private) => {
    if (watched.delete(node)) Object.defineProperty(node, 'value', { value: node.value, writable: true });
  };
  for (const node of watched) if (!names.has(node) || (!wanted && !isOn)) stop(node);
  if (wanted) {
    const node = findNode(wanted, names);
    stop(node);
    if (isOn && watched.size >= MAX_WATCHED) throw new Error(`$watchedEnough\t${MAX_WATCHED}`);
    if (isOn) watch(node, names.get(node) ?? '', stacks);
  }
  return { watching: [...watched].map((node) => ({ id: nodeId(node), name: names.get(node) })) };
});

/** A copy in which what is at the path is replaced. */
function changed(old: Private, [step, ...rest]: string[], value: unknown): unknown {
  if (step === undefined) {
    if (describe(old) === '[redacted]') throw new Error('$secretValue');
    return value;
  }
  if (!isObject(old) || !isPlainData(old)) throw new Error(`$notPlain\t${step}`);
  const member = changed(memberOf(old, step), rest, value);
  return Object.assign(Array.isArray(old) ? [...old] : { ...old }, { [step]: member });
}

question('setSignal', ({ component, property, value }) => {
  const [holder] = holdersOf(component, { isWrite: true }).holders;
  const steps = checkedSteps(property);
  let member = holder?.instance;
  let last: { signal: Private; length: number } | undefined;
  for (const [at, step] of steps.entries()) {
    member = memberOf(member, step);
    if (at === steps.length - 1 && isResource(member)) steps.push('value');
    if (nodeOf(member)) last = { signal: member, length: at + 1 };
  }
  if (!last) throw new Error(`$notSignal\t${property}`);
  const { signal, length } = last;
  const set = own(signal, 'set');
  if (typeof set !== 'function') {
    const kind = kindOf(nodeOf(signal));
    throw new Error(
      `$notWritable\t${steps[length - 1]}\t${kind === 'signal' ? 'read-only' : `of kind ${kind}`}`,
    );
  }
  const shown = (path: string[]) => path.reduce(shownMember, holder?.instance);
  const next = changed(unwrap(shown(steps.slice(0, length))), steps.slice(length), value);
  inZone(() => set.call(signal, next));
  return { name: holder?.name, path: property, value: describe(shown(steps)) };
});

sections.set('signals', (limit) => {
  // One instance of each class: a list's rows would crowd out the rest.
  const kinds = new Map<unknown, Instance>();
  for (const it of components()) if (!kinds.has(it.def)) kinds.set(it.def, it);
  const holders = everyHolder([...kinds.values()].filter((it) => !isLibrarys(it)));
  const firsts = new Map(holders.reverse().map((it) => [classOf(it.instance), it]));
  const names = new Map([...firsts.values()].reverse().flatMap(signalsOf));
  return { total: names.size, nodes: [...names.keys()].slice(0, limit).map((node) => factsOf(node, names)) };
});
