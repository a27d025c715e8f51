// The newest page of `oriel calls` on a big store, against a store of 100 calls. BENCH_CALLS sets the size.

import assert from 'node:assert/strict';
import { ORIEL, PYTHON } from '../tests/support/paths.mjs';
import { Sandbox } from '../tests/support/sandbox.mjs';
import { storeBytes } from '../tests/support/store.mjs';
import { fill } from './support/fill.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const SMALL = 100;
const BIG = Number(process.env.BENCH_CALLS ?? 1_000_000);
const RUNS = 41;

// Node has no terminals. The clock runs inside Python, so that its start does not flatten the ratio.
const TIME_IN_TERMINAL = `
import contextlib, json, os, pty, subprocess, sys, termios, time
screen, terminal = pty.openpty()
termios.tcsetwinsize(terminal, (50, 160))
began = time.perf_counter()
command = subprocess.Popen(sys.argv[1:], stdin=terminal, stdout=terminal)
os.close(terminal)
lines = 0
with contextlib.suppress(OSError):
    while chunk := os.read(screen, 1 << 16):
        lines += chunk.count(b"\\n")
code = command.wait()
print(json.dumps({"ms": (time.perf_counter() - began) * 1000, "lines": lines}))
sys.exit(code)
`;

const PAGES = {
  calls: [],
  'calls --limit 50': ['--limit', '50'],
  'calls --limit 50 --json': ['--limit', '50', '--json'],
};

async function pageMs(box, flags) {
  const { code, stdout, stderr } = await box.run([PYTHON, '-c', TIME_IN_TERMINAL, ORIEL, 'calls', ...flags]);
  assert.equal(code, 0, stderr);
  const { ms, lines } = JSON.parse(stdout);
  assert(lines >= 10, `a page of ${lines} lines`);
  return ms;
}

const [small, big] = [new Sandbox(), new Sandbox()];
try {
  await fill(small, SMALL);
  await fill(big, BIG);
  const stored = (await big.json('sessions')).reduce((sum, session) => sum + session.calls, 0);
  assert.equal(stored, BIG);
  console.log(`${BIG} calls take ${figure(storeBytes(big) / 2 ** 20, ' MiB')}.\n`);

  const pages = [];
  for (const [name, flags] of Object.entries(PAGES)) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) runs.push([await pageMs(small, flags), await pageMs(big, flags)]);
    pages.push({ name, smallMs: median(runs.map(([ms]) => ms)), bigMs: median(runs.map(([, ms]) => ms)) });
  }
  printTable([
    [`in a terminal, median of ${RUNS}`, `${SMALL} calls`, `${BIG} calls`],
    ...pages.map(({ name, smallMs, bigMs }) => [name, figure(smallMs, ' ms'), figure(bigMs, ' ms')]),
  ]);
  printTargets(
    pages.map(({ name, smallMs, bigMs }) => ({ name, value: bigMs / smallMs, unit: 'x', atMost: 2 })),
  );
} finally {
  await Promise.all([small.close(), big.close()]);
}
