// The line to Oriel: reports go out, settings come in, a line of JSON each. The hook can ask nothing.

import { createConnection, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { HttpRule } from '../../probe/src/core/http-rules.ts';

export interface Override {
  id: string;
  kind: 'render-error' | 'client-render' | 'state-edit';
  pattern: string;
  enabled: boolean;
  message?: string;
  key?: string;
  /** Absent to remove the key. */
  value?: unknown;
}

declare const ORIEL_HOOK: { port: number; secret: string; ignored: string | null };

/** A mount answers below this path, on the app's own server. */
export const isOriels = (path: string): boolean =>
  ORIEL_HOOK.ignored !== null && path.startsWith(ORIEL_HOOK.ignored);

/** While Oriel is this far behind, reports are dropped. */
const MAX_UNSENT_BYTES = 4 << 20;

export const settings = { overrides: [] as Override[], rules: [] as HttpRule[] };
let socket: Socket | undefined;
let dropped = 0;

export const isConnected = (): boolean => socket !== undefined;

export function connect(): void {
  const close = () => {
    socket = undefined;
    Object.assign(settings, { overrides: [], rules: [] });
  };
  socket = createConnection({ host: '127.0.0.1', port: ORIEL_HOOK.port, noDelay: true });
  socket.on('error', close).on('close', close).unref().write(`${ORIEL_HOOK.secret}\n`);
  createInterface(socket)
    .on('error', close)
    .on('line', (line) => {
      const { version, ...changed } = JSON.parse(line);
      Object.assign(settings, changed);
      report('applied', version);
    });
}

export function report(kind: 'applied' | 'request' | 'error' | 'output', facts: unknown): void {
  if (!socket) return;
  if (socket.writableLength > MAX_UNSENT_BYTES) {
    dropped++;
    return;
  }
  if (dropped) socket.write(`{"dropped":${dropped}}\n`);
  dropped = 0;
  socket.write(`${JSON.stringify({ [kind]: facts })}\n`);
}
