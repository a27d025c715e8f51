// Runs Oriel's tools in one child for the whole process, which keeps its browser warm between calls.

import type { ChildProcess } from 'node:child_process';
import { keepAlive, onJsonLines, reasonIn, spawnOriel } from './binary.ts';

const KEPT_STDERR = 4000;

interface Waiting {
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

class Tools {
  readonly #child: ChildProcess = spawnOriel(['library', 'tools']);
  readonly #waiting = new Map<number, Waiting>();
  #lastId = 0;
  isGone = false;

  constructor() {
    let stderr = '';
    const fail = (error: Error): void => {
      this.isGone = true;
      for (const { reject } of this.#waiting.values()) reject(error);
    };
    this.#child.on('error', fail).on('close', () => fail(new Error(reasonIn(stderr, this.#child))));
    // The child's own end says more than a broken pipe does.
    this.#child.stdin?.on('error', () => {});
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    onJsonLines(this.#child, ({ id, answer, error }: { id: number; answer?: unknown; error?: string }) => {
      const waiting = this.#waiting.get(id);
      this.#waiting.delete(id);
      keepAlive(this.#child, this.#waiting.size > 0);
      if (error === undefined) waiting?.resolve(answer);
      else waiting?.reject(new Error(error));
    });
  }

  run(call: string): Promise<unknown> {
    const id = ++this.#lastId;
    this.#child.stdin?.write(`${id} ${call}\n`);
    keepAlive(this.#child, true);
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }
}

let tools: Tools | undefined;

/** The answer of any of Oriel's tools, as `oriel call NAME JSON` prints it. */
export async function callTool<Answer = unknown>(name: string, args: object = {}): Promise<Answer> {
  const call = JSON.stringify([name, args]);
  if (!tools || tools.isGone) tools = new Tools();
  return (await tools.run(call)) as Answer;
}
