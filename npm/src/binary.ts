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
