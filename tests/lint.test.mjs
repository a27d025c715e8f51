import assert from 'node:assert/strict';
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { component, manifest, project, SHOP, writeFiles } from './support/angular.mjs';
import { jsonLines, sandbox } from './support/sandbox.mjs';

const lint = (box, root, ...args) => box.oriel(['lint', '--root', root, ...args]);
const rulesIn = async (box, root, only) =>
  jsonLines((await lint(box, root, '--json', '--only', only)).stdout)
    .map(({ rule }) => rule)
    .toSorted();

const view = (template) => ({
  'a.ts': `import { Component, Pipe, signal } from '@angular/core';
    @Pipe({ name: 'slow', pure: false }) class Slow {}
    @Component({ imports: [Slow], templateUrl: './a.html' }) class A { s = signal(0); load() {} }`,
  'a.html': template,
});
const pipe = (pure) => ({
  'a.ts': `import { Pipe, signal } from '@angular/core';
    @Pipe({ name: 'p', pure: ${pure} }) class P { s = signal(0); transform() { return this.s(); } }`,
});
const routes = (list) => ({
  'a.ts': `import { Input } from '@angular/core';
    import { bootstrapApplication } from '@angular/platform-browser';
    import { provideRouter, withComponentInputBinding } from '@angular/router';
    class A { @Input() userId; } class B {}
    bootstrapApplication(B, { providers: [provideRouter([${list}], withComponentInputBinding())] });`,
});

const prerendered = (more) => ({
  'a.ts': `import { provideRouter } from '@angular/router';
    import { RenderMode, withRoutes } from '@angular/ssr';
    provideRouter([{ path: ':id', component: A, title: 'a' }]);
    withRoutes([{ path: '**', renderMode: RenderMode.Prerender, ${more} }]);`,
});

/** The rule, its group, how to make a project, and code with the fault and without. */
const CASES = [
  ['prerender-without-params', 'routes', prerendered, '', 'getPrerenderParams'],
  ['template-parse-error', 'templates', view, '@for (a of b) {}', '@for (a of b; track a) {}'],
  [
    'track-by-index',
    'templates',
    view,
    '@for (a of b; track $index) { {{ a.x }} }',
    '@for (a of b; track $index) { {{ a }} }',
  ],
  [
    'img-missing-alt',
    'templates',
    view,
    '<img src="a">',
    '<img [attr.alt]="a"><i aria-hidden="true"><img></i>',
  ],
  [
    'click-without-key',
    'templates',
    view,
    '<div (click)="a()"></div>',
    '<div (click)="a()" (keyup.enter)="a()"></div>',
  ],
  ['legacy-control-flow', 'templates', view, '<i *ngIf="a"></i>', '<!-- <i *ngIf="a"></i> -->'],
  ['ngclass-ngstyle', 'templates', view, '<i [ngClass]="a"></i>', '<i [class]="a"></i>'],
  [
    'impure-pipe-in-for',
    'pipes',
    view,
    '<i *ngFor="let a of b">{{ a | slow }}</i>',
    '<i *ngFor="let a of b | slow"></i>',
  ],
  ['json-pipe-in-template', 'pipes', view, '{{ a | json }}', '{{ a || json }}'],
  ['async-on-call', 'pipes', view, '{{ load() | async }}', '{{ s() | async }}'],
  ['signal-read-in-pure-pipe', 'pipes', pipe, 'true', 'false'],
  [
    'wildcard-not-last',
    'routes',
    routes,
    "{ path: '**' }, { path: 'a' }",
    "{ path: '**', canMatch: [g] }, { path: 'a' }",
  ],
  [
    'duplicate-path',
    'routes',
    routes,
    "{ path: 'a' }, { path: 'a' }",
    "{ path: 'a' }, { path: 'a', outlet: 'b' }",
  ],
  [
    'param-shadows-literal',
    'routes',
    routes,
    "{ path: ':id' }, { path: 'new' }",
    "{ path: ':id' }, { path: 'new/b' }",
  ],
  [
    'empty-redirect-prefix',
    'routes',
    routes,
    "{ path: '', redirectTo: 'a' }",
    "{ path: '', redirectTo: 'a', pathMatch: 'full' }",
  ],
  ['redirect-cycle', 'routes', routes, "{ path: 'a', redirectTo: '/a' }", "{ path: 'a', redirectTo: '/b' }"],
  ['invalid-route', 'routes', routes, "{ path: '/a' }", "{ path: 'a' }"],
  [
    'class-guard',
    'routes',
    routes,
    "{ path: 'a', canActivate: [A] }",
    "{ path: 'a', canActivate: [() => A] }",
  ],
  ['can-load', 'routes', routes, "{ path: 'a', canLoad: [g] }", "{ path: 'a', canMatch: [g] }"],
  [
    'chunk-before-guard',
    'routes',
    routes,
    "{ path: 'a', canActivate: [g], loadChildren: f }",
    "{ path: 'a', canMatch: [g], loadChildren: f }",
  ],
  [
    'param-input-mismatch',
    'routes',
    routes,
    "{ path: ':userid', component: A, title: 't' }",
    "{ path: ':userId', component: A, title: 't' }",
  ],
  [
    'missing-title',
    'routes',
    routes,
    "{ path: 'a', component: A }",
    "{ path: '', title: 't', children: [{ path: 'a', component: A }] }",
  ],
  [
    'duplicate-title',
    'routes',
    routes,
    "{ path: 'a', component: A, title: 't' }, { path: 'b', component: B, title: 't' }",
    "{ path: 'a', component: A, title: 't' }, { path: 'b', component: A, title: 't' }",
  ],
  [
    'always-run-parent',
    'routes',
    routes,
    "{ path: 'a', resolve: { r }, runGuardsAndResolvers: 'always', children: [{ path: 'b' }] }",
    "{ path: 'a', resolve: { r }, runGuardsAndResolvers: 'always' }",
  ],
  [
    'lazy-component-eager',
    'routes',
    routes,
    "{ path: 'a', component: A, title: 'a' }, { path: 'b', loadComponent: () => A, title: 'b' }",
    "{ path: 'b', loadComponent: () => A, title: 'b' }",
  ],
  [
    'link-aria-current',
    'routes',
    view,
    '<a routerLinkActive="on"></a>',
    '<a routerLinkActive="on" ariaCurrentWhenActive="page"></a>',
  ],
];

for (const [rule, group, files, bad, good] of CASES) {
  test(rule, async (t) => {
    const box = sandbox(t);
    assert.deepEqual(await rulesIn(box, project(box, files(bad)), group), [rule]);
    assert.deepEqual(await rulesIn(box, project(box, files(good)), group), []);
  });
}

test('the Analog rules', async (t) => {
  const box = sandbox(t);
  const page = `${component('Page', '')} export default Page;`;
  const root = project(box, {
    'package.json': manifest({ '@analogjs/router': '2' }),
    'src/app/pages/index.page.ts': page,
    'src/server/routes/api/a.get.ts': '',
  });
  assert.deepEqual(await rulesIn(box, root, 'analog'), []);
  writeFiles(root, {
    'vite.config.ts':
      "import analog from '@analogjs/platform'; analog({ ...more(), prerender: { routes: ['/x/y/z'] } });",
    'oriel.config.json': '{ "lint": { "contentSchema": { "properties": { "slug": { "minLength": 2 } } } } }',
    'src/app/pages/(home).page.ts': page,
    'src/app/pages/team.page.ts': page,
    'src/app/pages/team/[a].page.ts': page,
    'src/app/pages/team/[b].page.ts': 'export class B {}',
    'src/app/pages/old.page.ts': `${page} export const routeMeta = { redirectTo: '/' };`,
    'src/app/pages/old.server.ts': '',
    'src/app/pages/lone.server.ts': '',
    'src/server/routes/api/a/index.get.ts': '',
    'src/server/routes/b.GET.ts': '',
    'src/content/old.md': '---\na: b: c\n---',
    'src/content/p.md': '',
    'src/content/q.md': '---\nslug: p\n---',
  });
  const expected = `api-method-suffix api-outside-prefix config-partial content-frontmatter content-schema content-shadows-page
    duplicate-api-route duplicate-slug duplicate-url layout-without-outlet missing-default-export orphan-server-file
    prerender-missing-root prerender-unknown-route redirect-path-match redirect-with-component server-without-load sibling-params`;
  assert.deepEqual(await rulesIn(box, root, 'analog'), expected.split(/\s+/));
});

test('scan-error', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'package.json': manifest({ '@analogjs/router': '2' }),
    'src/app/pages/index.page.ts': `${component('Page', '')} export default Page;`,
  });
  // Permissions do not stop root, but a path past the system's limit stops everyone.
  const parents = Array.from({ length: 17 }, (_, depth) => join(root, 'd/'.repeat(depth)));
  const long = 'x'.repeat(250);
  mkdirSync(join(parents.at(-1), 'd'), { recursive: true });
  for (const parent of parents.toReversed()) renameSync(join(parent, 'd'), join(parent, long));
  const { code, stdout } = await lint(box, root, '--json');
  for (const parent of parents) renameSync(join(parent, long), join(parent, 'd'));
  const [{ rule, file }, ...others] = jsonLines(stdout);
  assert.deepEqual([code, rule, file.startsWith(`${long}/`), others], [1, 'scan-error', true, []]);
});

test('a click inside a widget that handles keys is no finding, and an app without titles is one', async (t) => {
  const box = sandbox(t);
  const click = '<i (click)="a()"></i>';
  const root = project(box, {
    ...routes("{ path: 'a', component: A }, { path: 'b', component: B }"),
    'around.ts': component('Around', `<ul (keydown)="a()">${click}</ul>`),
    'host.ts': component('Host', click, "host: { '(keydown)': 'a()' }"),
    'listener.ts': `import { Component, HostListener } from '@angular/core';
      @Component({ template: '${click}' }) class L { @HostListener('keyup.enter') a() {} }`,
    'wrapper.ts': component('Wrapper', '<p (click)="a()"><mat-slide-toggle /></p>'),
  });
  assert.deepEqual(await rulesIn(box, root, 'templates,routes'), ['missing-title']);
});

test('exit codes, SARIF and config', async (t) => {
  const box = sandbox(t);
  assert.equal((await lint(box, SHOP, '--fail-on', 'warning')).code, 0);
  const root = project(box, { 'my view.ts': component('A', '\n é <img>') });
  assert.equal((await lint(box, root)).code, 0);
  const { code, stdout } = await lint(box, root, '--fail-on', 'warning', '--format', 'sarif');
  const [{ ruleId, level, locations }] = JSON.parse(stdout).runs[0].results;
  const { artifactLocation, region } = locations[0].physicalLocation;
  assert.deepEqual(
    [code, ruleId, level, artifactLocation.uri, region],
    [1, 'templates/img-missing-alt', 'warning', 'my%20view.ts', { startLine: 4, startColumn: 4 }],
  );
  writeFiles(root, { 'oriel.config.json': '{ "lint": { "rules": { "img-missing-alt": false } } }' });
  assert.equal((await lint(box, root, '--fail-on', 'info')).code, 0);
  writeFiles(root, { 'broken.ts': 'class {' });
  assert.equal((await lint(box, root)).code, 1);
  writeFiles(root, { 'oriel.config.json': '{ "lint": { "rules": { "img-mising-alt": false } } }' });
  const typo = await lint(box, root);
  assert.deepEqual([typo.code, typo.stderr.includes('img-missing-alt')], [2, true]);
});

const findingsOf = async (box, files, rule) =>
  jsonLines((await lint(box, project(box, files), '--json')).stdout).filter((it) => it.rule === rule);
const fixesOf = async (...args) => (await findingsOf(...args)).map(({ fix }) => fix);

test("a class guard is advised its own key's mapper", async (t) => {
  const keys = ['canActivate', 'canActivateChild', 'canDeactivate', 'canLoad', 'canMatch'];
  const files = routes(`{ path: 'a', ${keys.map((key) => `${key}: [A]`)} }`);
  assert.deepEqual(
    (await fixesOf(sandbox(t), files, 'class-guard')).map((fix) => fix.match(/\w+: mapTo[^`]+/)?.[0]),
    [
      'canActivate: mapToCanActivate([A])',
      'canActivateChild: mapToCanActivateChild([A])',
      'canDeactivate: mapToCanDeactivate([A])',
      undefined,
      'canMatch: mapToCanMatch([A])',
    ],
  );
});

test("canMatch is not advised for a path that a guard's redirect would match again", async (t) => {
  const paths = ["'a'", "'', pathMatch: 'full'", "':lang'", "''"];
  const files = routes(paths.map((path) => `\n{ path: ${path}, canActivate: [g], loadChildren: () => [] }`));
  const fixes = await fixesOf(sandbox(t), files, 'chunk-before-guard');
  assert.deepEqual(
    fixes.map((fix) => fix.startsWith('Keep `canActivate`')),
    [false, false, true, true],
  );
  for (const fix of fixes) assert.match(fix, /`state`/);
});

test('a pipe that reads a signal is not advised to be pure', async (t) => {
  const files = {
    ...pipe(false),
    'b.ts': component('B', '@for (a of b; track a) { {{ a | p }} }', 'imports: [unknown()()]'),
  };
  const [fix] = await fixesOf(sandbox(t), files, 'impure-pipe-in-for');
  assert.match(fix, /reads the signal `this\.s\(\)`, so it must stay impure/);
});

test('ngClass may stay where [class] would drop classes', async (t) => {
  const plain = ["{ a: b === 'c d', 'e': f(1, 'g h') }", "a ? 'b c' : 'd'", "['a', b]"];
  const grouped = ["{'fas fa-eye': a}", "{ a: f(b), 'c d': e }", "[a ? 'b c' : '']"];
  const files = view([...plain, ...grouped].map((value) => `<i [ngClass]="${value}"></i>`).join('\n'));
  assert.deepEqual(
    (await findingsOf(sandbox(t), files, 'ngclass-ngstyle')).map(({ line }) => line),
    [1, 2, 3],
  );
});

test('a duplicate that comes from importing a lazy module is put down to the import', async (t) => {
  const files = {
    'a.ts': `import { NgModule } from '@angular/core'; import { RouterModule, provideRouter } from '@angular/router';
      @NgModule({ imports: [RouterModule.forChild([{ path: '' }])] }) class BRouting {}
      @NgModule({ imports: [BRouting] }) class B {}
      @NgModule({ imports: [RouterModule.forChild([{ path: '' }]), B] }) class X {}
      @NgModule({ imports: [RouterModule.forChild([{ path: '' }]), BRouting] }) class Y {}
      provideRouter([{ path: 'x', loadChildren: () => X }, { path: 'y', loadChildren: () => Y },
        { path: 'b', loadChildren: () => B }]);`,
  };
  const [leak, plain] = await fixesOf(sandbox(t), files, 'duplicate-path');
  assert.match(leak, /^B is lazily loaded at \/b, but X \(a\.ts:4\) imports it too.*Remove that import/);
  assert.match(plain, /^Remove one/);
});
