// The panel, in Chromium.

import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';
import { ORIEL } from './paths.mjs';

/** `cargo xtask` finds the browser and names it in ORIEL_BROWSER. */
export const launchBrowser = () =>
  chromium.launch({ executablePath: process.env.ORIEL_BROWSER ?? '/usr/bin/chromium' });

export const SIGN_IN_LINK = /(http:\S+)#link=[\w-]{43}/;

/** Starts `oriel serve`. Returns its `process`, its `url` and the one-time `link` that it printed. */
export async function servePanel(box, flags = ['--port', '0']) {
  const process = box.spawn([ORIEL, 'serve', '--no-open', ...flags]);
  const [link, url] = await process.waitFor(SIGN_IN_LINK);
  return { process, url, link };
}

/** A page in a fresh profile. When the sandbox closes, an uncaught error or a breach of the CSP fails. */
export async function newPage(box, browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  box.defer(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** Serves the sandbox's store, and signs a new page in. */
export async function openPanel(box, browser, { flags, ...options } = {}) {
  const server = await servePanel(box, flags);
  const page = await newPage(box, browser, options);
  await page.goto(server.link);
  await page.getByRole('navigation', { name: 'Views' }).waitFor();
  return { ...server, page };
}

export const rows = (page, hasText) => page.getByRole('listbox').getByRole('option').filter({ hasText });
export const drawer = (page) => page.getByRole('region', { name: 'Details', exact: true });
export const follow = (scope, name) => scope.getByRole('link', { name, exact: true }).click();
export const press = (scope, name) => scope.getByRole('button', { name }).click();
