// The tap as a process: to the client it must behave as the server would have.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { NODE, PYTHON, UVX } from './support/paths.mjs';
import { survivors } from './support/processes.mjs';
import { ask, initialize, puppet, tapPuppet, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { calls, endedSession, frameBytes, only, recordedCall } from './support/store.mjs';
import { CTRL_C, inTerminal } from './support/terminal.mjs';
import { until } from './support/until.mjs';

const count = (text, word) => text.split(word).length - 1;
const allGone = (tree, timeoutMs) =>
  until(
    () => `these to end: ${survivors(tree).map(({ pid }) => pid)}`,
    () => !survivors(tree).length,
    { timeoutMs },
  );

describe('ending', () => {
  test('EOF reaches the server, and replies in flight reach the client', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box);
    assert.deepEqual(await tap.end(toolCall(1, 'wait', { ms: 2500 })), { code: 0, signal: null });
    assert.match(tap.stdout, /"waited"/);
    assert.equal(only(await calls(box)).status, 'ok');
    assert.partialDeepStrictEqual(await endedSession(box), {
      endedBy: 'client',
      exitCode: 0,
      crashed: false,
    });
  });

  test('a slow client gets all that the server wrote before it exited', async (t) => {
    const box = sandbox(t);
    // More than one pipe holds, and less than two: the server exits while the tap waits for the client.
    const server = ['seq', '20000'];
    const { stdout } = await box.run(['sh', '-c', '"$@" | { sleep 3; cat; }', 'sh', ...tapped(server)]);
    assert(stdout === (await box.run(server)).stdout, `${stdout.length} bytes came`);
  });

  for (const code of [0, 1, 2, 42, 255]) {
    test(`the tap exits with the server's status ${code}, with stdin still open`, async (t) => {
      const box = sandbox(t);
      const tap = box.spawn(tapped(['sh', '-c', `exit ${code}`]));
      assert.deepEqual(await tap.closed, { code, signal: null });
      assert.equal(tap.stdout, '');
      assert.partialDeepStrictEqual(await endedSession(box), {
        endedBy: 'server',
        exitCode: code,
        signal: null,
      });
    });
  }

  for (const signal of ['SIGKILL', 'SIGSEGV', 'SIGTERM', 'SIGPIPE']) {
    test(`the tap dies of the server's ${signal}`, async (t) => {
      const box = sandbox(t);
      const tap = box.spawn(tapped(['sh', '-c', `ulimit -c 0; kill -${signal.slice(3)} $$; sleep 5`]));
      assert.deepEqual(await tap.closed, { code: null, signal });
      assert.partialDeepStrictEqual(await endedSession(box), {
        endedBy: 'server',
        exitCode: null,
        signal,
        crashed: true,
      });
    });
  }

  test('a grandchild that holds the pipes does not keep the tap', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box, { server: ['sh', '-c', 'sleep 600 & exec "$@"', 'sh', ...puppet()] });
    tap.child.stdin.end();
    await until('the tap to end', () => !tap.running);
    assert.deepEqual(await tap.closed, { code: 0, signal: null });
    await allGone(tap.tree);
  });

  test('a server that closes stdout is seen to do so', async (t) => {
    const box = sandbox(t);
    const tap = box.spawn(tapped(['sh', '-c', 'exec >&-; read -r line']));
    await until('EOF on stdout', () => tap.child.stdout.readableEnded);
    assert(tap.running);
    assert.equal((await tap.end('bye\n')).code, 0);
  });

  test('a server learns that the client stopped reading', async (t) => {
    const box = sandbox(t);
    const tap = box.spawn(['sh', '-c', '"$@" | head -n 1', 'sh', ...tapped(['yes', 'a line of output'])]);
    await until('the pipeline to end', () => !tap.running);
    assert.equal((await endedSession(box)).signal, 'SIGPIPE');
  });
});

describe('signals', () => {
  test('each reaches the server once, and the tap lives on if the server does', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box, { server: puppet('--signals') });
    const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'];
    for (const signal of signals) {
      tap.kill(signal);
      await tap.waitFor(new RegExp(`got ${signal}`));
    }
    await ask(tap, toolCall(1, 'wait', { ms: 200 }));
    assert.equal((await tap.end()).code, 0);
    assert.deepEqual(tap.stderr.match(/SIG\w+/g), signals);
  });

  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    test(`${signal} from the client ends both, and is no crash`, async (t) => {
      const box = sandbox(t);
      const tap = await tapPuppet(box);
      await ask(tap, initialize());
      tap.kill(signal);
      assert.deepEqual(await tap.closed, { code: null, signal });
      assert.partialDeepStrictEqual(await endedSession(box), {
        endedBy: 'client',
        signal,
        crashed: false,
        calls: 1,
      });
    });
  }

  test('the server starts with the signal settings and descriptors that it would have had', async (t) => {
    const box = sandbox(t);
    const report = `import os, signal
print(signal.pthread_sigmask(signal.SIG_BLOCK, []), [signal.getsignal(n) for n in (1, 2, 3, 15)], os.listdir("/dev/fd"))`;
    for (const prefix of [[], ['sh', '-c', 'trap "" HUP; exec "$@"', 'sh']]) {
      const direct = await box.run([...prefix, PYTHON, '-c', report]);
      assert.equal(direct.code, 0, direct.stderr);
      assert.equal((await box.run([...prefix, ...tapped([PYTHON, '-c', report])])).stdout, direct.stdout);
    }
  });
});

describe('no orphan is left', () => {
  const LAUNCHERS = {
    'no launcher': (_box, server) => server,
    // The `exit` keeps the shell from replacing itself with the server.
    'sh -c': (_box, server) => ['sh', '-c', '"$@"; exit', 'sh', ...server],
    npx(box, [, script, ...flags]) {
      mkdirSync(box.path('node_modules/.bin'), { recursive: true });
      writeFileSync(box.path('package.json'), '{}');
      const bin = `#!${NODE}\nimport(${JSON.stringify(script)});\n`;
      writeFileSync(box.path('node_modules/.bin/puppet'), bin, { mode: 0o755 });
      return ['npx', '--offline', '--no', '--no-update-notifier', '--', 'puppet', ...flags];
    },
    uvx(_box, server) {
      const run = 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))';
      return [UVX, '--offline', '--no-config', '--python', PYTHON, 'python', '-c', run, ...server];
    },
  };

  for (const [name, launch] of Object.entries(LAUNCHERS)) {
    async function start(t, ...flags) {
      const box = sandbox(t);
      const tap = await tapPuppet(box, { server: launch(box, puppet(...flags)) });
      assert(tap.tree.some(({ pid }) => pid === tap.serverPid));
      await ask(tap, initialize());
      return tap;
    }

    test(`${name}: after EOF`, async (t) => {
      const tap = await start(t);
      assert.equal((await tap.end()).code, 0);
      await allGone(tap.tree);
    });

    test(`${name}: after SIGTERM, with stdin still open`, async (t) => {
      const tap = await start(t);
      tap.kill('SIGTERM');
      await allGone(tap.tree);
    });

    test(`${name}: after a client's whole shutdown, when the server ignores EOF and SIGTERM`, async (t) => {
      const tap = await start(t, '--stubborn');
      tap.child.stdin.end();
      await sleep(200);
      tap.kill('SIGTERM');
      await sleep(200);
      tap.kill('SIGKILL');
      await allGone(tap.tree);
    });

    const skip = process.platform !== 'linux' && 'promised on Linux only';
    test(`${name}: within 2 s of SIGKILL, when the server ignores EOF and SIGTERM`, { skip }, async (t) => {
      const tap = await start(t, '--stubborn');
      tap.kill('SIGKILL');
      await allGone(tap.tree, 2000);
    });
  }
});

describe('in a terminal', () => {
  test('each Ctrl-C reaches the server exactly once', async (t) => {
    const box = sandbox(t);
    const terminal = box.spawn(inTerminal(tapped(puppet('--signals'))));
    await terminal.waitFor(/ready \d+/);
    box.watch(terminal.pid);
    for (let presses = 1; presses <= 5; presses++) {
      terminal.write(CTRL_C);
      await until('the signal', () => count(terminal.stdout, 'got SIGINT') >= presses);
      await sleep(100);
    }
    await ask(terminal, toolCall(1, 'wait', { ms: 200 }));
    assert.equal(count(terminal.stdout, 'got SIGINT'), 5);
  });

  test('Ctrl-C ends a server that does not handle it, and the tap', async (t) => {
    const box = sandbox(t);
    const terminal = box.spawn(inTerminal(tapped(['sh', '-c', '"$@"; exit', 'sh', ...puppet()])));
    await terminal.waitFor(/ready \d+/);
    const tree = box.watch(terminal.pid);
    terminal.write(CTRL_C);
    await allGone(tree);
    assert.partialDeepStrictEqual(await endedSession(box), { signal: 'SIGINT', crashed: false });
  });

  const PROMPT = [
    'sh',
    '-c',
    'sleep 0.3; printf "Passphrase: " > /dev/tty; read -r answer < /dev/tty; echo "heard $answer"',
  ];
  for (const [name, prefix] of [
    ['under a client', ['sh', '-c', 'while echo; do sleep 0.1; done | "$@"', 'sh']],
    ['when started by hand', []],
  ]) {
    test(`a server can prompt on /dev/tty ${name}`, async (t) => {
      const box = sandbox(t);
      const terminal = box.spawn(inTerminal([...prefix, ...tapped(PROMPT)]));
      await terminal.waitFor(/Passphrase: /);
      box.watch(terminal.pid);
      terminal.write('open sesame\n');
      await terminal.waitFor(/heard open sesame/);
      await endedSession(box);
      assert(!Buffer.concat(await frameBytes(box, 'client')).includes('sesame'));
    });
  }
});

describe('calls that get no answer', () => {
  test('a timeout leaves the wire alone, and a late reply corrects it', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box, { flags: ['--call-timeout', '300ms'] });
    tap.write(toolCall(1, 'hold'));
    assert.partialDeepStrictEqual(await recordedCall(box, 'status:timeout'), { tool: 'hold', failed: true });
    assert.equal(only(await box.json('sessions')).failures, 1);
    assert.equal(tap.stdout, '');

    await tap.end(toolCall(2, 'release'));
    const [held] = await calls(box);
    assert.partialDeepStrictEqual(held, { tool: 'hold', status: 'ok', failed: false, error: null });
    assert(held.durationMs >= 300);
    assert.equal((await endedSession(box)).failures, 0);
  });

  test("a killed tap's session is ended, and its calls abandoned", async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box);
    await ask(tap, initialize());
    tap.write(toolCall(1, 'hold'));
    await recordedCall(box, 'tool:hold', 'status:pending');
    assert.equal(only(await box.json('sessions')).status, 'live');
    tap.kill('SIGKILL');

    assert.partialDeepStrictEqual(await endedSession(box), { endedBy: 'recorder', calls: 2, failures: 1 });
    const call = only(await calls(box, 'status:failed'));
    assert.equal(call.status, 'abandoned');
    assert.match(call.error, /killed/);
  });

  test('a crash explains the calls that it abandoned', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box);
    const stderr = 'Error: no space for the index\n    at build (index.js:3:9)';
    tap.write(toolCall(1, 'hold') + toolCall(2, 'crash', { stderr, code: 7 }));
    assert.equal((await tap.closed).code, 7);

    const session = await endedSession(box);
    assert.partialDeepStrictEqual(session, { endedBy: 'server', exitCode: 7, crashed: true, failures: 2 });
    assert.deepEqual(session.lastStderr.slice(-2), stderr.split('\n'));
    const failed = await calls(box, 'status:failed');
    assert.deepEqual(
      failed.map(({ status }) => status),
      ['abandoned', 'abandoned'],
    );
    for (const { error } of failed) assert.match(error, /server.*\b7\b.*no space for the index/);
    assert.match(await box.text('show', String(failed[0].id)), /no space for the index/);
  });

  test('a client that hangs up is named as the one who ended it', async (t) => {
    const box = sandbox(t);
    const tap = await tapPuppet(box);
    await tap.end(toolCall(1, 'hold'));
    assert.partialDeepStrictEqual(await endedSession(box), {
      endedBy: 'client',
      crashed: false,
      failures: 1,
    });
    assert.match(only(await calls(box, 'status:abandoned')).error, /client/);
  });
});
