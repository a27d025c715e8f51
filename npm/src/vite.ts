// The Vite plugin. Its types name only what it uses of Vite, so that they fit every version.

import type { AddressInfo } from 'node:net';
import { type Middleware, type MountOptions, mountFor } from './mount.ts';

export type { MountOptions };

interface DevServer {
  config: {
    root: string;
    plugins: readonly { name: string }[];
    server: { https?: unknown };
    logger: { info(line: string): void };
  };
  middlewares: { use(middleware: Middleware): unknown };
  httpServer: {
    once(event: 'listening', listener: () => void): unknown;
    address(): AddressInfo | string | null;
  } | null;
  close(): Promise<void>;
}

export interface OrielPlugin {
  name: 'oriel';
  apply: 'serve';
  enforce: 'pre';
  configureServer(server: DevServer): Promise<void>;
}

/** In dev, floats Oriel's panel over every page and answers MCP at `/__oriel/__mcp`. A build never sees it. */
export function oriel(options: MountOptions = {}): OrielPlugin {
  return {
    name: 'oriel',
    apply: 'serve',
    enforce: 'pre',
    async configureServer(server) {
      const { config, httpServer, close } = server;
      // Vitest runs a dev server on the same config.
      if (config.plugins.some(({ name }) => name.startsWith('vitest'))) return;
      const mount = mountFor(options, config.root, (line) => config.logger.info(line));
      const release = mount.use();
      await mount.ready;
      server.middlewares.use(mount.middleware);
      server.close = () => close.call(server).finally(release);
      httpServer?.once('listening', () => {
        const at = httpServer.address();
        if (at && typeof at === 'object') void mount.admit(Boolean(config.server.https), at.address, at.port);
      });
    },
  };
}

export default oriel;
