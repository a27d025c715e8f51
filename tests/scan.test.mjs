import assert from 'node:assert/strict';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { component, manifest, project, SHOP, writeFiles } from './support/angular.mjs';
import { connect, textOf } from './support/clients.mjs';
import { ORIEL } from './support/paths.mjs';
import { jsonLines, sandbox } from './support/sandbox.mjs';

const scan = (box, root, ...args) => box.json('scan', ...args, '--root', root);
const column = (rows, key) => rows.map((row) => row[key]);
const ROUTER = "import { provideRouter } from '@angular/router';";

test('routes come through constants, aliases, barrels, loops and NgModules, in match order', async (t) => {
  const rows = await scan(sandbox(t), SHOP, 'routes');
  const paths = `/terms / /en /fr /shop/basket /shop/:id /item/:sku /about /admin /admin /admin/faq /admin/reports/sales
    /admin/reports/stock /orders /orders/list /orders/edit/:id /orders/:id /mail /mail /mail/(side:new) /mail/:id /faq /**`;
  assert.deepEqual(column(rows, 'fullPath'), paths.split(/\s+/));
  const about = rows.find((row) => row.path === 'about');
  assert.deepEqual([about.component, about.lazy, about.redirectTo], ['About', true, undefined]);
});

test('a URL is followed through its redirects and guards', async (t) => {
  const box = sandbox(t);
  const [item] = await scan(box, SHOP, 'routes', '--url', 'http://localhost:4200/item/7?a=b');
  assert.deepEqual([item.redirects, item.params], [[{ from: '/item/:sku', to: '/shop/:sku' }], { id: '7' }]);
  const [order] = await scan(box, SHOP, 'routes', '--url', '/orders/list');
  assert.deepEqual(order.guards, [{ kind: 'canActivateChild', name: 'signedIn', route: '/orders' }]);
});

test('what only running can tell is unresolved, and cycles end', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'a.ts': "import { b } from './b'; export * from './b'; export const a = b;",
    'b.ts': "import { a } from './a'; export * from './a'; export const b = a;",
    'main.ts': `${ROUTER} import { a } from './a';
      const again = (n) => again(n) + again(n);
      const tree = [{ path: 't', loadChildren: () => tree }];
      provideRouter([{ path: null }, { matcher: byNumber }, { path: a }, { path: again(1) }, ...more(), ...tree,
        ...(window.beta ? [{ path: $localize\`:@@b:beta\` }] : [])]);`,
  });
  const rows = await scan(box, root, 'routes');
  assert.deepEqual(column(rows, 'fullPath'), [null, null, null, null, null, '/t', null, '/beta']);
  assert.deepEqual(column(rows.slice(0, 5), 'unresolved'), [
    { path: 'null' },
    { matcher: 'byNumber' },
    { path: 'a' },
    { path: 'again(1)' },
    { routes: 'more()' },
  ]);
  assert.equal(rows.at(-1).condition, 'window.beta');
});

test("routes that only a package's provider is given are not left out in silence", async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'main.ts': `${ROUTER} import { bootstrapApplication } from '@angular/platform-browser';
      import { provideShell, provideSocket } from 'lib';
      const inner = { path: '', children: [{ path: 'files' }] };
      bootstrapApplication(App, { providers: [provideRouter([{ path: 'a' }]), provideShell(inner), provideSocket({ path: 'ws' })] });`,
  });
  assert.deepEqual(column(await scan(box, root, 'routes'), 'unresolved'), [
    undefined,
    { routes: 'provideShell(inner)' },
  ]);
});

test('an environment file decides no condition, since the build swaps it', async (t) => {
  const box = sandbox(t);
  const tests = ['env.beta', 'env.info.legal', "env.name === 'prod'"];
  const root = project(box, {
    'environments/environment.ts': "export const env = { beta: false, name: 'dev' };",
    'main.ts': `${ROUTER} import { env } from './environments/environment';
      provideRouter([${tests.map((it) => `${it} ? { path: 'a' } : undefined`)}]);`,
  });
  assert.deepEqual(column(await scan(box, root, 'routes'), 'condition'), tests);
});

test('imports decide what a class or a call is', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'a.ts': `import { Component as View, Directive, Input, Service, signal as cell, input, model, effect, inject } from '@angular/core';
      import { Injectable } from '@nestjs/common';
      @Directive() abstract class Base { @Input('label') text = ''; }
      @Directive() class Tip { tip = input(''); delay = input(0); }
      const LOG = [{ provide: SINK, useClass: Disk, multi: true }];
      @View({ selector: 'x-knob', template: '', inputs: ['size'], providers: [LOG, provideFoo()],
        hostDirectives: [{ directive: Tip, inputs: ['tip: hint'] }] })
      class Knob extends Base { v = model(0, { alias: 'value' }); }
      @View({ imports: [Knob], template: '<x-knob />' }) class User {}
      @View({ template: '<x-knob />' }) class Stranger {}
      @Service() class B { n = cell(0); k = inject(Knob); constructor() { effect(() => {}); } run(cell) { cell(1); } }
      @Injectable() class C {}`,
  });
  const [knob] = await scan(box, root, 'components', 'knob');
  assert.deepEqual(
    [knob.inputs.toSorted(), knob.outputs],
    [['hint', 'label', 'size', 'value'], ['valueChange']],
  );
  assert.deepEqual(column(knob.usedBy, 'className'), ['User']);
  assert.deepEqual(column(await scan(box, root, 'signals'), 'name'), ['tip', 'delay', 'v', 'n', null]);
  assert.deepEqual(
    (await scan(box, root, 'providers')).map(
      (row) => `${row.kind} ${row.token} ${row.providedIn ?? row.injectedBy}`,
    ),
    ['injectable B root', 'provider SINK Knob', 'helper provideFoo Knob', 'inject Knob B'],
  );
});

test('NgRx actions in each form, and signal stores', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'a.ts': `import { Action, createAction, createActionGroup } from '@ngrx/store';
      import { signalStore, signalStoreFeature, withComputed, withState } from '@ngrx/signals';
      function type(label) { if (seen[label]) { throw new Error(label); } return label; }
      class Save implements Action { readonly type = type('[Doc] Save'); }
      const open = createAction('[Doc] Open');
      const Api = createActionGroup({ source: 'Api', events: { 'Load Done': 0 } });
      const withBusy = () => signalStoreFeature(withState({ busy: false }));
      const Todos = signalStore({ providedIn: 'root' }, withState({ items: [] }), withComputed((s) => ({ count: s })), withBusy(), withUndo());`,
  });
  const rows = await scan(box, root, 'ngrx');
  assert.deepEqual(
    rows.slice(0, 3).map((row) => `${row.name} ${row.type}`),
    ['Save [Doc] Save', 'open [Doc] Open', 'Api.loadDone [Api] Load Done'],
  );
  const { state, computed, unresolved } = rows.at(-1);
  assert.deepEqual([state, computed, unresolved], [['items', 'busy'], ['count'], ['withUndo()']]);
});

test('render modes go by specificity, and chunks by what the first page imports', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'angular.json': '{ "projects": { "web": { "root": "" } } }',
    'main.ts': `${ROUTER} import { RenderMode, withRoutes } from '@angular/ssr';
      provideRouter([{ path: 'post/:slug' }, { path: 'admin' }, { path: 'about' }]);
      withRoutes([{ path: '**', renderMode: RenderMode.Prerender }, { path: 'post/:id', renderMode: RenderMode.Server }, { path: 'admin/**', renderMode: RenderMode.Client }]);`,
    'dist/web/browser/index.html': '<script src="main.js"></script>',
    'dist/web/browser/main.js': 'import{a}from"./shared.js";import("./lazy.js")',
    'dist/web/browser/shared.js': 'export let a',
    'dist/web/browser/lazy.js': '0',
  });
  assert.deepEqual(column(await scan(box, root, 'render-mode'), 'renderMode'), [
    'Server',
    'Client',
    'Prerender',
  ]);
  assert.deepEqual(
    (await scan(box, root, 'chunks')).map((row) => [row.bytes, row.initial]),
    [
      [46, true],
      [12, true],
      [1, false],
    ],
  );
});

test('Analog: pages, endpoints, content and its cache', async (t) => {
  const box = sandbox(t);
  const pages = ['index', 'team', 'team/[id]', '(guest)/join', '[...rest]', 'wiki/[[...rest]]'];
  const root = project(box, {
    'package.json': manifest({ '@analogjs/router': '2' }),
    'vite.config.ts': `import analog from '@analogjs/platform';
      export default { plugins: [analog({ nitro: { routeRules: { '/team/**': { ssr: false } }, runtimeConfig: { password: 'hunter2-hunter2' } } })] };`,
    ...Object.fromEntries(
      pages.map((page) => [`src/app/pages/${page}.page.ts`, 'export default class Page {}']),
    ),
    'index.html': '<base href="/club/">',
    'src/content/terms.md': '---\r\ntitle: Terms\r\n---\r\n',
    'src/server/routes/api/team/[id].get.ts': '',
    '.nitro/cache/a.json': '{}',
  });
  assert.deepEqual(column(await scan(box, root, 'analog-routes'), 'fullPath').toSorted(), [
    '/',
    '/**',
    '/join',
    '/team',
    '/team/:id',
    '/terms',
    '/wiki',
  ]);
  const [{ matched, params }] = await scan(box, root, 'analog-url', '--url', '/team/4');
  assert.deepEqual([column(matched, 'kind'), params], [['layout', 'page'], { id: '4' }]);
  const [based] = await scan(box, root, 'analog-url', '--url', 'http://h/club/team/4?tab=1');
  assert.deepEqual([based.routerPath, based.params, based.renderMode], ['/team/4', { id: '4' }, 'client']);
  const [{ method, url }] = await scan(box, root, 'analog-api-routes');
  assert.equal(`${method} ${url}`, 'GET /api/team/:id');
  assert.deepEqual(column(await scan(box, root, 'analog-content'), 'frontmatter'), [{ title: 'Terms' }]);
  assert.deepEqual(column(await scan(box, root, 'analog-render-modes', '/team'), 'renderMode'), ['client']);
  assert.match(await box.text('scan', 'analog-runtime-config', '--root', root), /password=\[redacted/);
  const purge = (args) =>
    box.oriel(['call', 'analog-purge-nitro-cache', JSON.stringify(args), '--root', root]);
  assert.match((await purge({ confirm: true, files: ['package.json'] })).stderr, /nothing was deleted/);
  assert.deepEqual(JSON.parse((await purge({ confirm: true })).stdout), { deleted: ['.nitro/cache/a.json'] });
});

test('awkward files cost nothing, and a broken one costs itself', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'tsconfig.json': '\ufeff{ // why\r\n "extends": "./base", }',
    'base.json': '{ "extends": "./tsconfig.json", "compilerOptions": { "baseUrl": "src" } }',
    'src/größe.ts': `\ufeff${component('Größe', 'é\n{{ a | b }}')}`.replaceAll('\n', '\r\n'),
    'src/main.ts': `${ROUTER} import { Größe as G } from 'größe'; provideRouter([{ path: 'ü', component: G }]);`,
    'src/broken.ts': '\nexport class {{{',
    'src/deep.ts': `a = ${'('.repeat(100_000)}`,
  });
  symlinkSync('.', join(root, 'src/loop'));
  const { stdout, stderr } = await box.oriel(['scan', 'pipes', '--root', root, '--json']);
  assert.deepEqual(jsonLines(stdout)[0].uses, [{ file: 'src/größe.ts', line: 4 }]);
  assert.match(stderr, /src\/broken\.ts:2: does not parse.*\n.*src\/deep\.ts:1: does not parse/);
  assert.deepEqual(column(await scan(box, root, 'components'), 'routes'), [['/ü']]);
});

test('an answer right after an edit is never stale', async (t) => {
  const box = sandbox(t);
  const root = project(box, {});
  const client = await connect(box, 'v1', [ORIEL, 'mcp', '--root', root]);
  const call = async (args) => JSON.parse(textOf(await client.callTool('scan_components', args)));
  const names = async () => column((await call()).components, 'className');
  for (let edit = 10; edit < 40; edit++) {
    writeFiles(root, { 'src/a.ts': component(`A${edit}`, '') });
    assert.deepEqual(await names(), [`A${edit}`]);
  }
  writeFiles(root, { 'src/new/b.ts': component('B', '') });
  assert.equal((await call({ limit: 1 })).nextOffset, 1);
  assert.deepEqual(column((await call({ offset: 1 })).components, 'className'), ['B']);
  writeFiles(root, { '.gitignore': 'new/' });
  assert.deepEqual(await names(), ['A39']);
  rmSync(join(root, '.gitignore'));
  rmSync(join(root, 'src/a.ts'));
  assert.deepEqual(await names(), ['B']);
  assert.ok(!column(await client.listTools(), 'name').some((name) => name.startsWith('analog_')));
});

test('a folder that is no Angular project is refused by name', async (t) => {
  const box = sandbox(t);
  const below = project(box, {});
  const client = await connect(box, 'v1', [ORIEL, 'mcp', '--root', box.dir]);
  const result = await client.callTool('scan_routes');
  assert.equal(result.isError, true);
  for (const text of [textOf(result), client.sdk.getInstructions(), (await box.oriel(['mcp'])).stderr]) {
    assert.ok(text.includes(`${box.dir} is not an Angular project`) && text.includes(below), text);
  }
  const { code, stderr } = await box.oriel(['scan', 'routes', '--root', '/']);
  assert.deepEqual([code, stderr.startsWith('oriel: / is not an Angular project')], [2, true]);
});

test('a module that a list of run time may load is not called unmounted', async (t) => {
  const box = sandbox(t);
  const unmounted = async (list) => {
    const root = project(box, {
      'main.ts': `import { NgModule } from '@angular/core'; import { RouterModule, provideRouter } from '@angular/router';
        @NgModule({ imports: [RouterModule.forChild([{ path: 'a' }])] }) export class Ai {}
        @NgModule({ imports: [RouterModule.forChild([{ path: 'd' }])] }) class Dead {}
        class Pages { constructor(all) { all.add({ path: 'ai', loadChildren: () => import('./main').then((m) => m.Ai) }); } }
        provideRouter(${list});`,
    });
    return column(JSON.parse(await box.text('call', 'scan_routes', '--root', root)).unmounted, 'line');
  };
  assert.deepEqual(await unmounted('registry.get()'), [3]);
  assert.deepEqual(await unmounted("[{ path: '' }]"), [2, 3]);
});

test("a URL is read by the app's location strategy and base href", async (t) => {
  const ROUTES = "[{ path: '' }, { path: 'admin' }, { path: 'docs/admin' }]";
  const router = (features = '') => `provideRouter(${ROUTES}, ${features})`;
  const base = (href) => `{ provide: APP_BASE_HREF, useValue: '${href}' }`;
  const config = (web) => ({ 'angular.json': JSON.stringify({ projects: { web: { root: '', ...web } } }) });
  const index = { 'src/index.html': '<!doctype html><html><head><base href="/page/"></head></html>' };
  const build = { options: { baseHref: '/app/' }, configurations: { production: { baseHref: '/docs/' } } };
  const hashed = {
    '/#/admin': '/admin',
    'http://h/x/?q#/admin?a': '/admin',
    'http://h/admin': '/',
    '/admin#top': '/admin',
  };
  const cases = [
    [router(), {}, { '/#/admin': '/', 'http://h/admin#/docs': '/admin' }],
    [router('withHashLocation()'), index, hashed],
    [`importProvidersFrom(RouterModule.forRoot(${ROUTES}, { useHash: true }))`, {}, hashed],
    [`{ provide: LocationStrategy, useClass: HashLocationStrategy }, ${router()}`, {}, hashed],
    [router('window.a ? withHashLocation() : []'), {}, { '/#/admin': '/admin', 'http://h/admin': '/admin' }],
    [
      `${base('/app/')}, ${router()}`,
      index,
      {
        'http://h/app/admin': '/admin',
        '/app': '/',
        '/admin': '/admin',
        '/appadmin': null,
        '/page/admin': null,
      },
    ],
    [`${base('/docs')}, ${router()}`, {}, { 'http://h/docs/admin': '/admin', '/docs/admin': '/docs/admin' }],
    [router(), index, { 'http://h/page/admin': '/admin', 'http://h/page/index.html': '/' }],
    [
      router(),
      config({ architect: { build }, i18n: { locales: { fr: 'fr.xlf' } } }),
      { 'http://h/app/fr/admin': '/admin', 'http://h/docs/admin': '/admin' },
    ],
  ];
  for (const [providers, files, expected] of cases) {
    const box = sandbox(t);
    const root = project(box, {
      ...files,
      'main.ts': `import { APP_BASE_HREF, HashLocationStrategy, LocationStrategy } from '@angular/common';
        import { importProvidersFrom } from '@angular/core'; import { bootstrapApplication } from '@angular/platform-browser';
        import { RouterModule, provideRouter, withHashLocation } from '@angular/router';
        bootstrapApplication(App, { providers: [${providers}] });`,
    });
    for (const [url, path] of Object.entries(expected)) {
      const [answer] = await scan(box, root, 'routes', '--url', url);
      assert.deepEqual(
        [answer.url, answer.matched.at(-1)?.fullPath ?? null],
        [url, path],
        `${providers} ${url}`,
      );
    }
  }
});

test('providers are followed through locals, and other keys of that name are passed over', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'a.ts': `import { Injectable, Injector, signal } from '@angular/core'; import { bootstrapApplication } from '@angular/platform-browser';
      class Plain {} @Injectable() class Api {} const providers = [Plain];
      class A {
        constructor(fb) { fb.group({ providers: fb.array([]) }); JSON.stringify({ providers: ['github'] }); }
        oauth = signal({ providers: [Plain] }); resolve = { providers: Api };
        local(token) {
          const providers = [{ provide: DATA, useValue: 1 }];
          if (token) providers.push({ provide: token, useValue: 2 });
          return () => Injector.create({ providers });
        }
        late(more) { const providers = []; more.subscribe((it) => providers.push(it)); Injector.create({ providers }); }
        given(providers) { return Injector.create({ providers }); }
        dialog() { this.dialogs.open(A, { providers }); }
        options() { return { providers: [Api] }; }
        static forRoot() { return { ngModule: A, providers: [Plain] }; }
      }
      const config = { providers: [Plain] }; bootstrapApplication(A, config);
      @Injectable() class User { constructor(api: Api) {} }`,
  });
  assert.deepEqual(
    (await scan(box, root, 'providers'))
      .filter((row) => row.providedIn)
      .map((row) => `${row.kind} ${row.token} ${row.providedIn}`),
    [
      'provider DATA A.local',
      'provider token A.local',
      'unresolved providers.push(it) A.late',
      'unresolved providers A.given',
      'provider Plain A.dialog',
      'provider Api A.options',
      'provider Plain A.forRoot',
      'provider Plain config',
    ],
  );
  assert.match(
    await box.text('scan', 'providers', 'api', '--root', root),
    /WHERE.*provided in A\.options.*injected by User/s,
  );
});

test("a store's signals, and reducers that are plain functions", async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'a.ts': `import { StoreModule, createReducer, provideState, provideStore } from '@ngrx/store';
      function count(state, action) { switch (action.type) { default: return state; } }
      const user = (state) => state;
      const slice = (state) => state;
      const made = createReducer(0);
      function wrapper(state, action) { return made(state, action); }
      StoreModule.forRoot({ count, made, wrapper }, { metaReducers: [wrapper] }); provideStore({ again: count });
      StoreModule.forFeature('user', user); provideState({ name: 'slice', reducer: slice });
      class A { total = this.store.selectSignal(selectTotal); }`,
  });
  const reducers = (await scan(box, root, 'ngrx')).filter((row) => row.kind === 'reducer');
  assert.deepEqual(
    reducers.map((row) => `${row.name} ${row.line}`),
    ['count 2', 'user 3', 'slice 4', 'made 5'],
  );
  assert.deepEqual(await scan(box, root, 'signals'), [
    { name: 'total', kind: 'selectSignal', className: 'A', file: 'a.ts', line: 9 },
  ]);
});

test("an agent gets each row's uses cut and counted, and a program gets them whole", async (t) => {
  const box = sandbox(t);
  const users = Array.from(
    { length: 8 },
    (_, n) => `@Component({ imports: [A], template: '<x-a />{{ a | date }}' }) class U${n} {}`,
  );
  const root = project(box, { 'a.ts': component('A', '') + users.join('\n') });
  const client = await connect(box, 'v1', [ORIEL, 'mcp', '--root', root]);
  const call = async (tool, args) => JSON.parse(textOf(await client.callTool(tool, args)));
  const whole = JSON.parse(await box.text('call', 'scan_pipes', '{"limit":1}', '--root', root));
  assert.equal(whole.pipes[0].uses.length, 8);
  const { pipes, note } = await call('scan_pipes', { limit: 1 });
  assert.deepEqual([pipes[0].useCount, pipes[0].uses.length, pipes[0].usesLeftOut], [8, 5, 3]);
  assert.match(note, /explain_pipe/);
  const [a] = (await call('scan_components', { maxUses: 2 })).components;
  assert.deepEqual([a.usedBy.length, a.usedByLeftOut], [2, 6]);
  assert.equal((await call('scan_components', { filter: 'x-a' })).components[0].usedBy.length, 8);
  assert.equal((await scan(box, root, 'pipes', '--limit', '1'))[0].uses.length, 8);
  assert.equal((await scan(box, root, 'components', '--limit', '1'))[0].usedBy.length, 8);
});
