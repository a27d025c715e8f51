// Answers about errors and console output.

import { frameOf } from '../core/code.ts';
import { hasDom } from '../core/dom.ts';
import { type Entry, track } from '../core/log.ts';
import { conditions, question, sections } from '../core/questions.ts';
import { fieldsOf, isObject, own, type Private, quietly } from '../core/safe.ts';
import { cut, nodeOf, unwrap } from '../core/values.ts';
import { briefOf, classNameOf, componentFinder, editableAround, instances } from '../core/views.ts';
import { type Fault, faults, type Line, lines, newest } from './errors/watch.ts';

const LATE_HOOKS = ['ngAfterContentInit', 'ngAfterContentChecked', 'ngAfterViewInit', 'ngAfterViewChecked'];
track('error', faults, ({ id, message, count }) => ({
  what: cut(message, 300) + (count > 1 ? ` (the last of ${count})` : ''),
  failed: true,
  id,
}));
/** The component that the message names, or else the first that the stack does. */
function ownerOf({ message, stack }: Fault): string | undefined {
  const named = /Expression location: _?(\w+)/.exec(message)?.[1];
  if (named) return named;
  const names = new Set(
    quietly(() =>
      instances()
        .filter((it) => it.view)
        .map(classNameOf),
    ),
  );
  for (const [, name = '', suffix] of stack.matchAll(/\b_?([A-Z][A-Za-z\d]*)(\.|_\w*Template\b|_Factory)/g)) {
    if (names.has(name) || suffix?.endsWith('Template')) return name;
  }
  return undefined;
}

function rowOf(fault: Entry<Fault>, owners = true) {
  const { id, count, ngCode, message, source, stack, time } = fault;
  const lastSeen = new Date(time).toISOString();
  return {
    id,
    ngCode,
    message,
    count,
    lastSeen,
    source,
    component: owners ? ownerOf(fault) : undefined,
    $at: stack,
  };
}

/** An image that fails throws nothing. A binding to `undefined` leaves its `src` empty, and makes no request either. */
function brokenImages(limit: number) {
  const images = [...(hasDom ? document.images : [])].filter(
    (it) => it.hasAttribute('src') && it.complete && !it.naturalWidth,
  );
  if (!images.length) return undefined;
  const around = quietly(componentFinder);
  return images.slice(0, limit).map((image) => {
    const owner = around?.(image);
    const { name, at } = owner ? briefOf(editableAround(owner)) : {};
    return { src: cut(image.getAttribute('src') ?? '', 200), component: name, at };
  });
}

question('errors', ({ ngCode, limit }) => {
  const all = newest(Infinity, (it) => !ngCode || it.ngCode === ngCode);
  return {
    total: all.length,
    dropped: faults.dropped || undefined,
    errors: all.slice(0, limit).map((it) => rowOf(it)),
    brokenImages: ngCode ? undefined : brokenImages(limit),
  };
});

/** For NG0100: the owner's fields that hold the new value, and the hooks that run after its check. */
async function suspectsOf(fault: Fault) {
  const current = /Current value: '(.*)'\./s.exec(fault.message)?.[1];
  const all = quietly(instances) ?? [];
  const owner = all.find((it) => it.view && classNameOf(it) === ownerOf(fault));
  if (!owner) return undefined;
  const holdsIt = (value: unknown) => !isObject(unwrap(value)) && String(unwrap(value)) === current;
  const fields = fieldsOf(owner.instance).flatMap(([name, value]) => {
    if (holdsIt(value)) return [name];
    const members = isObject(value) && !nodeOf(value) && !Array.isArray(value) ? fieldsOf(value) : [];
    return members.filter(([, member]) => holdsIt(member)).map(([member]) => `${name}.${member}`);
  });
  const family = [owner, ...all.filter((it) => it.parent === owner)];
  const hooks = [];
  for (const it of new Map(family.map((member) => [member.def, member])).values()) {
    // A child's first hooks also run after its parent's bindings were checked.
    for (const hook of it === owner ? LATE_HOOKS : ['ngOnChanges', 'ngOnInit', 'ngDoCheck', ...LATE_HOOKS]) {
      const method = own(it.def.type.prototype, hook);
      const $at = await frameOf(method);
      if ($at) hooks.push({ hook: `${classNameOf(it)}.${hook}`, $at });
    }
  }
  return { owner: briefOf(owner), fieldsWithNewValue: fields.slice(0, 20), lateHooks: hooks.slice(0, 20) };
}

question('error', async ({ id, ngCode }) => {
  const [fault] = newest(1, (it) => (!id || it.id === id) && (!ngCode || it.ngCode === ngCode));
  if (!fault) {
    const known = newest(20).map((it) => [it.id, it.ngCode].filter(Boolean).join(' '));
    throw new Error(known.length ? `$noError\t${known.join(', ')}` : '$noErrors');
  }
  const suspects = fault.ngCode === 'NG0100' ? await suspectsOf(fault) : undefined;
  return { ...rowOf(fault), $stack: fault.stack, suspects };
});

const lineRow = ({ level, text, count, time }: Entry<Line>) => ({
  level,
  text,
  count: count > 1 ? count : undefined,
  time,
});

question('console', () => ({
  dropped: lines.dropped || undefined,
  messages: lines.entries.map(lineRow).reverse(),
}));

sections.set('errors', (limit) => ({
  total: faults.entries.length,
  newest: newest(limit).map((it) => rowOf(it, false)),
  brokenImages: brokenImages(limit),
}));
sections.set('console', (limit) => ({
  total: lines.entries.length + lines.dropped,
  newest: lines.entries
    .slice(-limit)
    .reverse()
    .map((it) => ({ ...lineRow(it), text: cut(it.text, 300), time: undefined })),
}));

conditions.set('error', ({ after, ngCode }: Private) => {
  const state = newest(5, (it) => it.position > after && (!ngCode || it.ngCode === ngCode)).map((it) =>
    rowOf(it),
  );
  return { holds: state.length > 0, state };
});
