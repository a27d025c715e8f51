import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { NODE, ORIEL } from './paths.mjs';
import { killTree, Process, processTree } from './processes.mjs';

/** A sandbox that is cleaned up when the test `t` ends. */
export function sandbox(t, env) {
  const box = new Sandbox(env);
  t.after(() => box.close());
  return box;
}

/** Runs `use` in a sandbox of its own, and returns what it returns. */
export async function withSandbox(use) {
  const box = new Sandbox();
  try {
    return await use(box);
  } finally {
    await box.close();
  }
}

/** The command that runs `server` through the tap. */
export const tapped = (server, flags = []) => [ORIEL, 'tap', ...flags, '--', ...server];

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** A temporary folder with its own HOME and ORIEL_HOME, and the processes started in it. */
export class Sandbox {
  #processes = [];
  #watched = [];
  #cleanups = [];

  constructor(env = {}) {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), 'oriel-')));
    this.home = this.path('home');
    this.orielHome = this.path('oriel');
    mkdirSync(this.home);
    // Nothing else is inherited: results must not depend on the developer's settings, nor record their secrets.
    this.env = {
      PATH: [dirname(NODE), process.env.PATH].join(delimiter),
      HOME: this.home,
      ORIEL_HOME: this.orielHome,
      ...env,
    };
  }

  path(...parts) {
    return join(this.dir, ...parts);
  }

  /** Starts `[program, ...args]`. `env` adds to the sandbox's; other options are those of Node's `spawn`. */
  spawn(command, { env, ...options } = {}) {
    const started = new Process(command, { cwd: this.dir, ...options, env: { ...this.env, ...env } });
    this.#processes = [...this.#processes.filter(({ running }) => running), started];
    return started;
  }

  /** Runs a command to its end, with `input` on stdin. */
  async run(command, { input, ...options } = {}) {
    const started = this.spawn(command, options);
    const status = await started.end(input);
    return { ...status, stdout: started.stdout, stdoutBytes: started.stdoutBytes, stderr: started.stderr };
  }

  /** Runs `oriel ARGS…`, whatever its exit status. */
  oriel(args, options) {
    return this.run([ORIEL, ...args], options);
  }

  /** Runs `oriel ARGS…`, which must succeed, and returns its stdout. */
  async text(...args) {
    const { code, stdout, stderr } = await this.oriel(args);
    assert.equal(code, 0, `oriel ${args.join(' ')}: ${stderr}`);
    return stdout;
  }

  /** The rows of `oriel ARGS… --json`. */
  async json(...args) {
    return jsonLines(await this.text(...args.map(String), '--json'));
  }

  /** Notes a process and its descendants now, so that they are cleaned up even if orphaned; returns them. */
  watch(pid) {
    const tree = processTree(pid);
    this.#watched.push(...tree);
    return tree;
  }

  /** Runs `cleanup` when the sandbox closes, latest first. */
  defer(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  async close() {
    try {
      for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    } finally {
      const running = this.#processes.filter((started) => started.running);
      killTree([...processTree(...running.map(({ pid }) => pid)), ...this.#watched]);
      await Promise.allSettled(running.map(({ exited }) => exited));
      rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}
