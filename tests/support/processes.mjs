import { execFileSync, spawn } from 'node:child_process';
import { until } from './until.mjs';

/** A child process whose output is collected. */
export class Process {
  #output = { stdout: [], stderr: [] };

  constructor([program, ...args], options) {
    this.child = spawn(program, args, options);
    this.pid = this.child.pid;
    // A process may exit without reading its input; its status tells.
    this.child.stdin?.on('error', () => {});
    for (const [name, chunks] of Object.entries(this.#output)) {
      this.child[name]?.on('data', (chunk) => chunks.push(chunk));
    }
    const statusAt = (event) =>
      new Promise((resolve, reject) => {
        this.child.on('error', reject).on(event, (code, signal) => resolve({ code, signal }));
      });
    /** Resolves to `{ code, signal }` when the process ends. */
    this.exited = statusAt('exit');
    /** The same, once its output has ended too. */
    this.closed = statusAt('close');
    this.closed.catch(() => {});
    this.exited.catch(() => {});
  }

  get running() {
    return this.pid !== undefined && this.child.exitCode === null && this.child.signalCode === null;
  }

  get stdoutBytes() {
    return Buffer.concat(this.#output.stdout);
  }

  get stdout() {
    return this.stdoutBytes.toString();
  }

  get stderrBytes() {
    return Buffer.concat(this.#output.stderr);
  }

  get stderr() {
    return this.stderrBytes.toString();
  }

  write(bytes) {
    this.child.stdin.write(bytes);
  }

  /** Closes stdin, after writing `bytes` if given, and waits for the process and its output to end. */
  end(bytes) {
    this.child.stdin?.end(bytes);
    return this.closed;
  }

  kill(signal) {
    this.child.kill(signal);
  }

  /** Waits for a regular expression to match on stdout or stderr, and returns the match. */
  waitFor(pattern) {
    return until(
      () => `${pattern}; stdout ends: ${this.stdout.slice(-500)}; stderr ends: ${this.stderr.slice(-2000)}`,
      () => this.stdout.match(pattern) ?? this.stderr.match(pattern),
      { everyMs: 5 },
    );
  }
}

/** Live processes. `identity` holds the start time, so that a reused pid is another process. */
function processTable() {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,lstart='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent, , ...start]) => ({ pid: +pid, parent: +parent, identity: `${pid} ${start}` }));
}

/** The given processes and everything that they have started so far. */
export function processTree(...pids) {
  const table = processTable();
  const withChildren = (row) => [
    row,
    ...table.filter(({ parent }) => parent === row.pid).flatMap(withChildren),
  ];
  return table.filter(({ pid }) => pids.includes(pid)).flatMap(withChildren);
}

/** Those of a `processTree` that still run. */
export function survivors(tree) {
  const live = new Set(processTable().map(({ identity }) => identity));
  return tree.filter(({ identity }) => live.has(identity));
}

export function killTree(tree) {
  for (const { pid } of survivors(tree)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}
