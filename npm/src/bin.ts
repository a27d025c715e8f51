#!/usr/bin/env node
// Runs the binary in this process's place: the same streams, signals and exit status.

import { constants } from 'node:os';
import { spawnOriel } from './binary.ts';

const COULD_NOT = 2;
// A Windows console tells every process itself, and a signal from here would end the child at once.
const RELAYS = process.platform !== 'win32';
const SIGNALS: NodeJS.Signals[] = RELAYS
  ? ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']
  : ['SIGINT', 'SIGBREAK'];

function fail(error: unknown): void {
  console.error(`oriel: ${(error as Error).message}`);
  process.exitCode = COULD_NOT;
}

function launch(): void {
  // By this name, the tap knows that its client is further up.
  if (RELAYS) process.title = 'oriel-launcher';
  const relay = (signal: NodeJS.Signals): unknown => RELAYS && child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, relay);
  const child = spawnOriel(process.argv.slice(2), { stdio: 'inherit', windowsHide: false });
  child.on('error', fail).on('exit', (code, signal) => {
    for (const relayed of SIGNALS) process.off(relayed, relay);
    // The code stands for a signal that does not end Node, such as SIGPIPE.
    process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? COULD_NOT);
    // Node answers SIGUSR1 by opening its debugger.
    if (signal && signal !== 'SIGUSR1') process.kill(process.pid, signal);
  });
}

try {
  launch();
} catch (error) {
  fail(error);
}
