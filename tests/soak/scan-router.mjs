// Builds the example app, and compares the scanner's routes and predictions with Angular's own router.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { SHOP } from '../support/angular.mjs';
import { connect, textOf } from '../support/clients.mjs';
import { NODE, ORIEL } from '../support/paths.mjs';
import { sandbox } from '../support/sandbox.mjs';

/** Navigates to each URL, then prints what became active, and the config with every lazy part loaded. */
const DRIVER = `
import '@angular/compiler';
import { provideLocationMocks } from '@angular/common/testing';
import { bootstrapApplication } from '@angular/platform-browser';
import { provideServerRendering, renderApplication } from '@angular/platform-server';
import { Router } from '@angular/router';
import { config } from './src/config';
import { Shell } from './src/pages';

const nameOf = (component) => component?.name.replace(/^_/, '');
const active = (route) => route.children.flatMap((it) => [[it.routeConfig.path, nameOf(it.component)], ...active(it)]);
const listed = (routes) => routes.flatMap((it) => [it.path, listed(it.children ?? it._loadedRoutes ?? [])].flat());
await renderApplication(async (context) => {
  const providers = [config.providers, provideServerRendering(), provideLocationMocks()];
  const app = await bootstrapApplication(Shell, { providers }, context);
  const router = app.injector.get(Router);
  const reached = [];
  for (const url of JSON.parse(process.argv[2])) {
    reached.push(await router.navigateByUrl(url).then(() => active(router.routerState.snapshot.root), () => []));
  }
  process.stdout.write('\\n' + JSON.stringify({ reached, paths: listed(router.config) }));
  return app;
}, { document: '<shop-root></shop-root>' });
`;

test("routes and matches equal those of Angular's router", async (t) => {
  const box = sandbox(t);
  if (!existsSync(join(SHOP, 'node_modules'))) execFileSync('npm', ['ci'], { cwd: SHOP, stdio: 'inherit' });
  createRequire(join(SHOP, 'package.json'))('esbuild').buildSync({
    stdin: { contents: DRIVER, resolveDir: SHOP },
    banner: {
      js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
    },
    outfile: box.path('app.mjs'),
    bundle: true,
    format: 'esm',
    platform: 'node',
  });

  const rows = await box.json('scan', 'routes', '--root', SHOP);
  const endings = ['', '/x', '/list', ';a=b?c=d'];
  const examples = rows.map(({ fullPath }) =>
    fullPath.replaceAll(/\/(:\w+|\*\*)/g, '/7').replace(/^\/$/, '/en'),
  );
  const urls = [
    ...new Set(examples.flatMap((url) => (url.includes('(') ? url : endings.map((end) => url + end)))),
  ];
  urls.push('/', '/mail/(7//side:new)', '/mail/(side:old)', '/en(side:new)', '/shop/%62asket');
  const { stdout, stderr } = await box.run([NODE, box.path('app.mjs'), JSON.stringify(urls)]);
  assert.match(stdout, /"reached"/, stderr);
  const { reached, paths } = JSON.parse(stdout.split('\n').at(-1));

  assert.deepEqual(
    rows.map(({ path }) => path),
    paths,
  );
  const client = await connect(box, 'v1', [ORIEL, 'mcp', '--root', SHOP]);
  for (const [index, url] of urls.entries()) {
    const { matched } = JSON.parse(textOf(await client.callTool('scan_routes', { url })));
    assert.deepEqual(
      matched.map(({ path, component }) => [path, component ?? null]),
      reached[index],
      url,
    );
  }
  t.diagnostic(`${paths.length} routes and ${urls.length} URLs agree`);
});
