// Reads, exports and prunes recordings, through the commands that do so.

import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { reasonIn, spawnOriel } from './binary.ts';
import { Recorder } from './recorder.ts';
import type { Call, CallDetail, SessionInfo } from './types.ts';

export interface ReadOptions {
  /** Leave secrets in payloads unmasked. */
  reveal?: boolean;
}

export interface ListOptions extends ReadOptions {
  /** Only the newest so many. */
  limit?: number;
}

export interface ExportOptions extends ReadOptions {
  /** The default is `jsonl`, or `har` if `out` ends in `.har`. */
  format?: 'jsonl' | 'har';
  /** A file to write. The result is then empty. */
  out?: string;
}

/** Give at least one. Pinned and imported sessions go only when the filter names them by id. */
export interface PruneOptions {
  filter?: string;
  /** Such as `7d`. */
  olderThan?: string;
  /** Such as `500MB`: the oldest sessions go until the store is this small. */
  maxSize?: string;
  all?: boolean;
}

export interface Pruned {
  sessions: number;
  /** Live sessions, which go on without what they had recorded. */
  emptied: number;
  freedBytes: number;
}

/** One store, as the environment names it. */
export class Recordings {
  readonly #env: NodeJS.ProcessEnv | undefined;

  constructor(env?: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  sessions(filter?: string, options?: ListOptions): Promise<SessionInfo[]> {
    return this.#rows('sessions', filter, options);
  }

  calls(filter?: string, options?: ListOptions): Promise<Call[]> {
    return this.#rows('calls', filter, options);
  }

  async call(id: number, options?: ReadOptions): Promise<CallDetail> {
    return JSON.parse(await this.#run('show', String(id), { ...options, json: true }));
  }

  export(filter?: string, options?: ExportOptions): Promise<string> {
    return this.#run('export', filter, { ...options });
  }

  async prune({ filter, ...options }: PruneOptions): Promise<Pruned> {
    return JSON.parse(await this.#run('prune', filter, { ...options, json: true }));
  }

  async #rows<Row>(command: string, filter: string | undefined, options?: ListOptions): Promise<Row[]> {
    const lines = (await this.#run(command, filter, { ...options, json: true })).split('\n');
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  async #run(command: string, operand: string | undefined, options: object): Promise<string> {
    const flags = Object.entries(options)
      .filter(([, value]) => value !== undefined && value !== false)
      .map(([name, value]) => {
        const flag = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
        return value === true ? flag : `${flag}=${value}`;
      });
    const args = [command, ...flags, ...(operand ? ['--', operand] : [])];
    const child = spawnOriel(args, { env: this.#env, stdio: ['ignore', 'pipe', 'pipe'] });
    const [[code], stdout, stderr] = await Promise.all([
      once(child, 'close'),
      text(child.stdout as Readable),
      text(child.stderr as Readable),
    ]);
    if (code !== 0) throw new Error(reasonIn(stderr, child));
    return stdout;
  }
}

/** The user's store, with all that this process has intercepted so far. */
async function stored(): Promise<Recordings> {
  await Recorder.flushAll();
  return new Recordings();
}

/** The rows of `oriel sessions FILTER --json`, oldest first. */
export async function listSessions(filter?: string, options?: ListOptions): Promise<SessionInfo[]> {
  return (await stored()).sessions(filter, options);
}

/** The rows of `oriel calls FILTER --json`, oldest first. */
export async function listCalls(filter?: string, options?: ListOptions): Promise<Call[]> {
  return (await stored()).calls(filter, options);
}

/** One call with its request and response, as `oriel show ID --json` prints it. */
export async function getCall(id: number, options?: ReadOptions): Promise<CallDetail> {
  return (await stored()).call(id, options);
}

/** The text of `oriel export FILTER`. */
export async function exportSessions(filter?: string, options?: ExportOptions): Promise<string> {
  return (await stored()).export(filter, options);
}

/** Deletes sessions, as `oriel prune` does. */
export async function prune(options: PruneOptions): Promise<Pruned> {
  return (await stored()).prune(options);
}
