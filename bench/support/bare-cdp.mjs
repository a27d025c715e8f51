// The floor under any render: the least that a browser can be asked to do for one panel's screenshot. There is no
// sandbox, host, isolation or settling.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Oriel's own flags, so that the floor gains from them too. */
export function flagsOf(commandLine) {
  return commandLine
    .split('\n')
    .filter((flag) => flag.startsWith('--') && !flag.startsWith('--user-data-dir'));
}

/** A browser with nothing attached but this pipe. `flags` must ask for it. `onEvent` gets what is not a reply. */
export function bareBrowser(executable, flags, onEvent) {
  const profile = mkdtempSync(join(tmpdir(), 'oriel-floor-'));
  const browser = spawn(executable, [...flags, `--user-data-dir=${profile}`], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
  });
  const waiting = [];
  let unread = '';
  browser.stdio[4].setEncoding('utf8').on('data', (chunk) => {
    const messages = (unread + chunk).split('\0');
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) {
      if (message.id) waiting[message.id - 1](message.result, message.error);
      else onEvent?.(message);
    }
  });
  const call = (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      const id = waiting.push((result, error) =>
        error ? reject(new Error(error.message)) : resolve(result),
      );
      browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
  const close = async () => {
    browser.stdio[3].end();
    await once(browser, 'exit');
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  };
  return { call, close };
}

/** Returns the browser context that it used. */
async function shoot(call, panelPath) {
  const { browserContextId } = await call('Target.createBrowserContext');
  const { targetId } = await call('Target.createTarget', { url: 'about:blank', browserContextId });
  const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
  await call(
    'Page.setDocumentContent',
    { frameId: targetId, html: readFileSync(panelPath, 'utf8') },
    sessionId,
  );
  await call('Page.captureScreenshot', { optimizeForSpeed: true }, sessionId);
  return browserContextId;
}

/** Milliseconds from spawn to the screenshot. */
export async function coldFloor(executable, flags, panelPath) {
  const started = performance.now();
  const { call, close } = bareBrowser(executable, flags);
  try {
    await shoot(call, panelPath);
    return performance.now() - started;
  } finally {
    await close();
  }
}

/** Milliseconds for each of `runs` screenshots in a row, in a running browser and a new context each. */
export async function warmFloor(executable, flags, panelPath, runs) {
  const { call, close } = bareBrowser(executable, flags);
  const samples = [];
  try {
    for (let run = -1; run < runs; run++) {
      const started = performance.now();
      await call('Target.disposeBrowserContext', { browserContextId: await shoot(call, panelPath) });
      samples.push(performance.now() - started);
    }
    return samples.slice(1);
  } finally {
    await close();
  }
}
