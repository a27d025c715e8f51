// The probe, for apps with no DOM. Importing it starts the recording, so that must come before Angular boots.

import './probe-bundle.js';

export interface ProbeOptions {
  /** What `list_pages` calls the runtime, such as `nativescript`. Default: `native`. */
  platform?: string | undefined;
  /** The app's `title` there. */
  name?: string | undefined;
  /** What `oriel serve --devices` prints. Default: that of its default port. */
  url?: string | undefined;
  /** For a runtime that has no global one. */
  WebSocket?: (new (url: string) => unknown) | undefined;
}

const runtime = globalThis as unknown as Pick<ProbeOptions, 'WebSocket'> & {
  __orielProbe: { loadAnswers(): void; connectDevice(options: ProbeOptions): () => void };
};

/** Connects to Oriel, now or once it runs, and again after any loss. Returns what disconnects. */
export function connect(options: ProbeOptions = {}): () => void {
  const { platform = 'native', name, url = 'ws://127.0.0.1:6897/__oriel/socket' } = options;
  const WebSocket = options.WebSocket ?? runtime.WebSocket;
  if (!WebSocket)
    throw new Error('oriel/probe: this runtime has no WebSocket; give connect() one as `WebSocket`');
  if (!/^wss?:\/\/[^?#]+$/.test(url))
    throw new Error('oriel/probe: `url` must be what `oriel serve --devices` prints');
  runtime.__orielProbe.loadAnswers();
  return runtime.__orielProbe.connectDevice({ platform, name, url, WebSocket });
}
