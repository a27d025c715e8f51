// One session of many calls, and what it costs a command to read it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NODE, ORIEL, PYTHON } from '../../tests/support/paths.mjs';
import { initialize, line, request } from '../../tests/support/rpc.mjs';
import { tapped } from '../../tests/support/sandbox.mjs';
import { callParams } from './workload.mjs';

const IN_FLIGHT = 64;

// Node cannot ask what a child used. Stderr is a terminal, so that the progress bar is drawn and paid for.
const MEASURE = `
import contextlib, json, os, pty, subprocess, sys, termios, time
screen, terminal = pty.openpty()
termios.tcsetwinsize(terminal, (50, 100))
began, drawn = time.perf_counter(), b""
command = subprocess.Popen(sys.argv[2:], stdout=open(sys.argv[1], "wb"), stderr=terminal)
os.close(terminal)
with contextlib.suppress(OSError):
    while chunk := os.read(screen, 1 << 16):
        drawn += chunk
_, status, usage = os.wait4(command.pid, 0)
print(json.dumps({"code": os.waitstatus_to_exitcode(status), "seconds": time.perf_counter() - began,
    "cpu": usage.ru_utime + usage.ru_stime, "mib": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), "screen": drawn.decode()}))
`;

/** Records a handshake, a list of tools, and a call for each number that `idOf` makes of 0 to `calls - 1`. */
export async function recordLong(box, calls, idOf = (index) => index) {
  const [program, ...args] = tapped([NODE, join(import.meta.dirname, 'workload.mjs'), 'long']);
  const tap = spawn(program, args, { cwd: box.dir, env: box.env, stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(tap, 'close');
  let [sent, answered] = [0, -2];
  tap.stdin.write(initialize(-2));
  for await (const _ of createInterface(tap.stdout)) {
    if (++answered === -1)
      tap.stdin.write(line({ method: 'notifications/initialized' }) + request(-1, 'tools/list'));
    if (answered === calls) tap.stdin.end();
    if (answered < 0 || sent - answered > IN_FLIGHT / 2) continue;
    let batch = '';
    for (; sent < calls && sent - answered < IN_FLIGHT; sent++)
      batch += request(idOf(sent), 'tools/call', callParams(idOf(sent)));
    if (batch) tap.stdin.write(batch);
  }
  assert.deepEqual(await closed, [0, null]);
}

/** Runs `oriel ARGS…`. Gives its `code`, `seconds`, `cpu`, peak `mib`, what it drew on `screen` and, if kept, `stdout`. */
export async function measure(box, args, { keep = false } = {}) {
  const out = keep ? box.path('stdout') : '/dev/null';
  const { stdout, stderr } = await box.run([PYTHON, '-c', MEASURE, out, ORIEL, ...args], {
    env: { TERM: 'xterm' },
  });
  assert(stdout, stderr);
  const measured = JSON.parse(stdout);
  assert(measured.code < 2, measured.screen);
  return { ...measured, stdout: readFileSync(out, 'utf8') };
}
