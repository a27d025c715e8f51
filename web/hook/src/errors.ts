// Errors that the server throws, and those that it or its compiler only prints.

import { stripVTControlCharacters } from 'node:util';
import { isObject, own, type Private, quietly, spy } from '../../probe/src/core/safe.ts';
import { type Exchange, scope } from './exchange.ts';
import { report } from './link.ts';

const MAX_TEXT = 200_000;
const MAX_ERRORS_A_REQUEST = 50;
/** Oriel reads the output that has one of these. */
const OF_INTEREST = /\[ERROR\]|\[vite\].* error|\n\s+at .*:\d+:\d+|bundle generation complete/i;

export function noteError(thrown: Private, exchange: Exchange | undefined): void {
  // zone.js wraps a rejection. An HttpErrorResponse is no Error, and has a message.
  const error = own(thrown, 'rejection') ?? thrown;
  const message = String(isObject(error) ? (error.message ?? '') : error).slice(0, MAX_TEXT);
  if (exchange?.errors.includes(message) || (exchange?.errors.length ?? 0) >= MAX_ERRORS_A_REQUEST) return;
  exchange?.errors.push(message);
  report('error', {
    message: error?.name ? `${error.name}: ${message}` : message,
    stack: String(error?.stack ?? '').slice(0, MAX_TEXT),
    cwd: process.cwd(),
    request: exchange?.id,
  });
}

/** Analog's dev server prints nothing of a failed render: it puts the error in its answer. */
export function noteErrorPage(exchange: Exchange, html: string): void {
  const [, json] = /new ErrorOverlay\((\{.*\})\)/.exec(html) ?? [];
  const error =
    json && !exchange.errors.length && !exchange.hasPrintedError && quietly(() => JSON.parse(json));
  if (error) noteError({ ...error, message: error.message.split('\n\n\t').at(-1).trim() }, exchange);
}

export function watchErrors(): void {
  process.on('uncaughtExceptionMonitor', (error) =>
    quietly(() => noteError(error, scope.getStore()?.exchange)),
  );
  // One message may take several writes, but no more than one turn.
  let held: { text: string; exchange: Exchange | undefined } | undefined;
  const flush = () => {
    const { text: coloured = '', exchange } = held ?? {};
    held = undefined;
    const text = stripVTControlCharacters(coloured);
    const isKnown = exchange?.errors.some((message) => message && text.includes(message));
    if (isKnown || !OF_INTEREST.test(text)) return;
    if (exchange) exchange.hasPrintedError = true;
    report('output', { text, cwd: process.cwd(), request: exchange?.id });
  };
  for (const stream of [process.stdout, process.stderr]) {
    spy(stream, 'write', ([chunk]) => {
      if (!held) process.nextTick(quietly, flush);
      held ??= { text: '', exchange: scope.getStore()?.exchange };
      if (held.text.length < MAX_TEXT) held.text += String(chunk);
    });
  }
}
