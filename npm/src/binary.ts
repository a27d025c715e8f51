// Finds and starts the `oriel` binary.

import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';

/** The absolute path of the binary: `ORIEL_BIN`, or the one in this platform's package. */
export function binaryPath(): string {
  if (process.env.ORIEL_BIN) return resolve(process.env.ORIEL_BIN);
  const name = `oriel-devtools-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(
      `${name}/bin/oriel${process.platform === 'win32' ? '.exe' : ''}`,
    );
  } catch (cause) {
    throw new Error(
      `the binary's package, ${name}, is not installed. Install its tarball beside this package, or set ORIEL_BIN to an oriel binary.`,
      { cause },
    );
  }
}

/** Starts `oriel ARGS…`. Throws if no binary is installed; a binary that cannot run emits `error`. */
export function spawnOriel(args: readonly string[], options: SpawnOptions = {}): ChildProcess {
  return spawn(binaryPath(), args, { windowsHide: true, ...options });
}

/** Sets whether a child and its pipes keep this program alive. */
export function keepAlive(child: ChildProcess, isNeeded: boolean): void {
  for (const handle of [child, ...((child.stdio ?? []) as (Socket | null)[])]) {
    if (isNeeded) handle?.ref();
    else handle?.unref();
  }
}

/** Why a child failed: what it said on stderr, or else how it ended. */
export function reasonIn(stderr: string, child: ChildProcess): string {
  const ending = child.signalCode ?? `exit code ${child.exitCode}`;
  return stderr.trim().replace(/^oriel: /, '') || `oriel ended (${ending})`;
}

/** Calls `take` with each line of a child's stdout. A last line that the child's death cut short is left out. */
export function onJsonLines<Line>(child: ChildProcess, take: (line: Line) => void): void {
  let unfinished = '';
  child.stdout?.setEncoding('utf8').on('data', (text: string) => {
    // Not readline, which also splits at U+2028, and that JSON may hold.
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    try {
      for (const line of lines) take(JSON.parse(line));
    } catch {
      // It is not the binary that belongs to this package. Its end is reported, and the program goes on.
      child.kill();
    }
  });
  child.stdout?.on('error', () => {});
}
