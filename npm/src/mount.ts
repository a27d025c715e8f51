// What the Vite plugin and the Express mount share: one child `oriel`, and the middleware that leads to it.

import type { ChildProcess } from 'node:child_process';
import { request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { keepAlive, onJsonLines, reasonIn, spawnOriel } from './binary.ts';
import { addScript, isForPage, type Ready } from './page.ts';

export interface MountOptions {
  /** The panel's port. An Oriel that runs there is joined. Default: this project's server, or 6898, or any. */
  port?: number | undefined;
  /** The path on the app's server below which Oriel answers. Default: `/__oriel/`. */
  base?: string | undefined;
  /** With `false`, any program on this machine can read recordings, as under `--no-auth`. */
  auth?: boolean | undefined;
  /** The project's folder. Default: Vite's root, or the working folder. */
  root?: string | undefined;
  /** Any other key is one of `oriel.config.json`, and is laid over that file. */
  [configKey: string]: unknown;
}

export type Middleware = (
  request: IncomingMessage,
  response: ServerResponse,
  next: (error?: unknown) => void,
) => void;

const KEPT_STDERR = 4000;
const RESTART_AFTER_MS = 2000;
const LOOPBACK_ADDRESS = /^(::1|(::ffff:)?127(\.\d+){3})$/;
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const HOP_HEADER = /^(:|(connection|keep-alive|transfer-encoding|upgrade)$)/;

/** It ends when its stdin does, and so with this process, however that ends. */
class Child {
  readonly ready: Promise<Ready>;
  readonly ended: Promise<Error>;
  readonly #process: ChildProcess = spawnOriel(['library', 'mount']);
  readonly #waiting: ((reply: Ready) => void)[] = [];
  readonly #origins = new Map<string, Promise<unknown>>();

  constructor(order: string) {
    let stderr = '';
    this.#process.stdin?.on('error', () => {});
    this.#process.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    onJsonLines<Ready>(this.#process, (reply) => this.#waiting.shift()?.(reply));
    this.ended = new Promise((end) => {
      this.#process.on('error', end);
      this.#process.on('close', () => end(new Error(`oriel: ${reasonIn(stderr, this.#process)}`)));
    });
    this.ready = this.#ask(order).then((ready) => {
      keepAlive(this.#process, false);
      createRequire(ready.hook)(ready.hook);
      return ready;
    });
  }

  /** Resolves once pages of this origin may frame the panel. */
  admit(origin: string): Promise<unknown> {
    const told = this.#origins.get(origin) ?? this.#ask(origin);
    this.#origins.set(origin, told);
    return told;
  }

  stop(): Promise<unknown> {
    keepAlive(this.#process, true);
    this.#process.stdin?.end();
    return this.ended;
  }

  #ask(line: string): Promise<Ready> {
    this.#process.stdin?.write(`${line}\n`);
    return new Promise((answer, fail) => {
      this.#waiting.push(answer);
      this.ended.then(fail);
    });
  }
}

export class Mount {
  /** Rejects if the first child cannot start. */
  readonly ready: Promise<void>;
  readonly order: string;
  readonly #say: (line: string) => void;
  #child: Child | undefined;
  /** Settles when the child that is starting is ready, or has failed. */
  #started: Promise<Ready | undefined>;
  #users = 0;
  #isStopped = false;

  /** `before` is the mount that this one replaces, which may hold its port. */
  constructor(order: string, say: (line: string) => void, before: Mount | undefined) {
    this.order = order;
    this.#say = say;
    const first = Promise.resolve(before?.stop()).then(() => this.#start());
    this.#started = first.catch(() => {
      this.#isStopped = true;
      return undefined;
    });
    this.ready = first.then(() => {});
  }

  get isStopped(): boolean {
    return this.#isStopped;
  }

  /** Returns what ends this use. The child stops with the last. */
  use(): () => Promise<void> {
    let isInUse = true;
    this.#users++;
    return async () => {
      if (!isInUse) return;
      isInUse = false;
      if (--this.#users === 0) await this.stop();
    };
  }

  /** Tells the child where the app listens. Without a child, the app goes on as if there were no mount. */
  async admit(isSecure: boolean, address: string, port: number): Promise<Ready | undefined> {
    const ready = await this.#started;
    const plain = address.replace(/^::ffff:/, '').replace(/^(::|0\.0\.0\.0)$/, '127.0.0.1');
    const origin = `http${isSecure ? 's' : ''}://${isIPv6(plain) ? `[${plain}]` : plain}:${port}`;
    return this.#child?.admit(origin).then(
      () => ready,
      () => undefined,
    );
  }

  readonly middleware: Middleware = (request, response, next) => {
    const { remoteAddress = '', localAddress = '', localPort = 0 } = request.socket;
    const { host = request.headers[':authority'], forwarded, 'x-forwarded-for': client } = request.headers;
    // A tunnel connects from loopback too.
    const isLocal =
      LOOPBACK_ADDRESS.test(remoteAddress) && LOOPBACK_HOST.test(`${host}`) && !forwarded && !client;
    const url = (request as { originalUrl?: string }).originalUrl ?? request.url ?? '';
    const answer = (ready: Ready | undefined): void => {
      if (ready && url.startsWith(ready.base)) {
        if (isLocal) relay(request, response, ready.port, url.slice(ready.base.length - 1), `${host}`);
        else response.writeHead(403).end('oriel: this path answers on loopback only\n');
        return;
      }
      if (ready && isLocal && isForPage(request)) addScript(request, response, `${host}`, ready);
      next();
    };
    (isLocal ? this.admit('encrypted' in request.socket, localAddress, localPort) : this.#started)
      .then(answer)
      .catch(next);
  };

  async #start(): Promise<Ready> {
    const child = new Child(this.order);
    this.#child = child;
    const ready = await child.ready;
    this.#say(
      `Oriel ${ready.panel === ready.own ? 'is serving' : 'joined'} ${ready.panel}\n  Sign in once: ${ready.link}`,
    );
    child.ended.then((why) => this.#restart(why));
    return ready;
  }

  /** Not at once: Ctrl-C ends the child a moment before this process. */
  #restart(why: Error): void {
    this.#child = undefined;
    setTimeout(() => {
      if (this.#isStopped) return;
      this.#say(`${why.message}; starting it again`);
      this.#started = this.#start().catch((error: Error) => void this.#say(error.message));
    }, RESTART_AFTER_MS).unref();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#started;
    await this.#child?.stop();
  }
}

function relay(
  request: IncomingMessage,
  response: ServerResponse,
  port: number,
  path: string,
  host: string,
): void {
  const endToEnd = ({ headers }: IncomingMessage) =>
    Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADER.test(name)));
  const headers: Record<string, string | string[] | undefined> = { ...endToEnd(request), host };
  // A body parser ahead of the mount has taken the stream.
  const { body, readableEnded: isParsed } = request as IncomingMessage & { body?: unknown };
  if (isParsed) for (const name of ['content-length', 'content-encoding']) delete headers[name];
  const sent = forward({ host: '127.0.0.1', port, path, method: request.method, headers, agent: false });
  sent.on('response', (answer) => {
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer)).flushHeaders();
    pipeline(answer, response, () => {});
  });
  sent.on(
    'error',
    (error) => response.headersSent || response.writeHead(502).end(`oriel: ${error.message}\n`),
  );
  response.on('close', () => sent.destroy());
  if (!isParsed) request.pipe(sent);
  else sent.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
}

/** A dev server loads its config or its server's code anew, and this module with it, while the old mount runs. */
const MOUNTS = Symbol.for('oriel.mounts');

/** The project's mount in this process: the one that runs if its options are the same, and otherwise a new one. */
export function mountFor(options: MountOptions, folder: string, say: (line: string) => void): Mount {
  const { port = null, base = '/__oriel/', auth = true, root: given = '.', ...config } = options;
  const root = resolve(folder, given);
  const order = JSON.stringify({ root, port, base, auth, config });
  const shared = globalThis as { [MOUNTS]?: Map<string, Mount> };
  shared[MOUNTS] ??= new Map();
  const before = shared[MOUNTS].get(root);
  const mount = before?.order === order && !before.isStopped ? before : new Mount(order, say, before);
  shared[MOUNTS].set(root, mount);
  return mount;
}
