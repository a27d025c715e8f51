// Errors and console output, from the first line of boot.

import { onService } from '../core/boot.ts';
import { frameOf } from '../core/code.ts';
import { listen } from '../core/dom.ts';
import { type Entry, Log, track } from '../core/log.ts';
import { conditions, question, sections } from '../core/questions.ts';
import { fieldsOf, isObject, own, type Private, quietly, spy } from '../core/safe.ts';
import { isSecretName, MASK } from '../core/secrets.ts';
import { isErrorHandlerToken } from '../core/shapes.ts';
import { cut, describe, errorText, nodeOf, unwrap } from '../core/values.ts';
import { briefOf, classNameOf, instances } from '../core/views.ts';

interface Fault {
  id: string;
  count: number;
  ngCode: string | undefined;
  message: string;
  source: string;
  stack: string;
}

interface Line {
  level: string;
  text: string;
  count: number;
}

const LATE_HOOKS = ['ngAfterContentInit', 'ngAfterContentChecked', 'ngAfterViewInit', 'ngAfterViewChecked'];
const faults = new Log<Fault>('errors', 100);
const lines = new Log<Line>('console', 200);
track('error', faults, ({ id, message, count }) => ({
  what: cut(message, 300) + (count > 1 ? ` (the last of ${count})` : ''),
  failed: true,
  id,
}));
const seen = new WeakSet<object>();
let faultCount = 0;

const textOf = (value: unknown): string =>
  typeof value === 'string'
    ? cut(value, 2000)
    : value instanceof Error
      ? errorText(value)
      : JSON.stringify(describe(value, { depth: 3, limit: 10, text: 200 }));

function noteError(thrown: unknown, source: string, place = ''): void {
  // zone.js wraps a rejection.
  const error = own(thrown, 'rejection') ?? thrown;
  if (isObject(error)) {
    if (seen.has(error)) return;
    seen.add(error);
  }
  // An HttpErrorResponse is no Error, and has a message.
  const message = textOf(error instanceof Error ? error : (own(error, 'message') ?? error));
  const frames = error instanceof Error ? String(error.stack).split('\n') : [place];
  const stack = frames.filter((frame) => /:\d+:\d+\)?$/.test(frame)).join('\n');
  const [top] = stack.split('\n', 1);
  const known = faults.entries.find((it) => it.message === message && it.stack.split('\n', 1)[0] === top);
  if (known) {
    known.count++;
    faults.renew(known);
  } else {
    faults.add({
      id: `e${++faultCount}`,
      count: 1,
      ngCode: /\bNG0\d+/.exec(message)?.[0],
      message,
      source,
      stack,
    });
  }
}

export function noteLine(level: string, text: string): void {
  const last = lines.entries.at(-1);
  if (last?.level === level && last.text === text)
    Object.assign(last, { count: last.count + 1, time: Date.now() });
  else lines.add({ level, text, count: 1 });
}

/** In `console.log('token', token)`, the words before a value are its name. */
const textAfter = (words: string, value: unknown): string =>
  value && /^(string|number)/.test(typeof value) && isSecretName(words.slice(-40).replace(/( is)?\W*$/, ''))
    ? MASK
    : textOf(value);

/** Fills in `%s` and the like, as the console does. */
function format([first, ...rest]: unknown[]): string {
  const fill = (mark: string, at: number, text: string) => {
    if (!rest.length) return mark;
    const value = rest.shift();
    return mark === '%c' ? '' : textAfter(text.slice(0, at), value);
  };
  const head = typeof first === 'string' ? textOf(first).replace(/%[sdifoOc]/g, fill) : textOf(first);
  return rest.slice(0, 20).reduce<string>((line, value) => `${line} ${textAfter(line, value)}`, head);
}

for (const level of ['debug', 'log', 'info', 'warn', 'error']) {
  spy(console, level, (args) => {
    noteLine(level, args.length ? format(args) : '');
    // A failed bootstrap ends here, and nowhere else.
    if (level === 'error') for (const it of args) if (it instanceof Error) noteError(it, 'console');
  });
}

listen(
  'error',
  (event: Event) =>
    quietly(() => {
      if (event instanceof ErrorEvent) {
        noteError(
          event.error ?? event.message,
          'window',
          `at ${event.filename}:${event.lineno}:${event.colno}`,
        );
      } else if (event.target instanceof HTMLScriptElement) {
        noteError(`The script ${event.target.src} failed to load`, 'window');
      }
    }),
  true,
);
listen('unhandledrejection', ({ reason }) => quietly(() => noteError(reason, 'promise')));

onService((service, _, token) => {
  if (isErrorHandlerToken(token)) {
    spy(service, 'handleError', ([error]) => noteError(error, 'handler'));
  }
});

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

const newest = (limit: number, keep: (fault: Entry<Fault>) => boolean = () => true) =>
  faults.entries.filter(keep).slice(-limit).reverse();

export function errorsAfter(position: number) {
  const rows = newest(5, (it) => it.position > position);
  return rows.length
    ? rows.map(({ id, message, stack }) => ({ id, message: cut(message, 300), $at: stack }))
    : undefined;
}

question('errors', ({ ngCode, limit }) => {
  const all = newest(Infinity, (it) => !ngCode || it.ngCode === ngCode);
  return {
    total: all.length,
    dropped: faults.dropped || undefined,
    errors: all.slice(0, limit).map((it) => rowOf(it)),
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
    throw new Error(
      known.length ? `there is no such error. There are: ${known.join(', ')}` : 'the page has had no errors',
    );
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
