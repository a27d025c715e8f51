// Errors and console output, from the first line of boot.

import { onService } from '../../core/boot.ts';
import { listen } from '../../core/dom.ts';
import { type Entry, Log } from '../../core/log.ts';
import { isObject, own, quietly, spy } from '../../core/safe.ts';
import { isSecretName, MASK } from '../../core/secrets.ts';
import { isErrorHandlerToken } from '../../core/shapes.ts';
import { cut, describe, errorText } from '../../core/values.ts';

export interface Fault {
  id: string;
  count: number;
  ngCode: string | undefined;
  message: string;
  source: string;
  stack: string;
}

export interface Line {
  level: string;
  text: string;
  count: number;
}

export const faults = new Log<Fault>('errors', 100);
export const lines = new Log<Line>('console', 200);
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

onService(['handleError'], (service, _, token) => {
  if (isErrorHandlerToken(token)) spy(service, 'handleError', ([error]) => noteError(error, 'handler'));
});

export const newest = (limit: number, keep: (fault: Entry<Fault>) => boolean = () => true) =>
  faults.entries.filter(keep).slice(-limit).reverse();

export function errorsAfter(position: number, keep = (_: Entry<Fault>) => true) {
  const rows = newest(5, (it) => it.position > position && keep(it));
  return rows.length
    ? rows.map(({ id, message, stack }) => ({ id, message: cut(message, 300), $at: stack }))
    : undefined;
}
