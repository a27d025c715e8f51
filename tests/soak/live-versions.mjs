// The core of the live tools against older Angulars, each built with its own CLI: a zoneless standalone app on 20,
// and a zone.js NgModule app on 17.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bothWays, lineOf, SHOP } from '../support/live.mjs';
import { checkForms, formsSource } from '../support/older-forms.mjs';
import { ROOT } from '../support/paths.mjs';
import { soakRouter } from '../support/router.mjs';

const VERSIONS = {
  20: { angular: '^20.3.0', builder: '@angular/build', more: { typescript: '~5.9.0' } },
  17: {
    angular: '^17.3.0',
    builder: '@angular-devkit/build-angular',
    more: { typescript: '~5.4.0', 'zone.js': '~0.14.0' },
  },
};

const source = (isModule) => `
import * as core from '@angular/core';
import { ChangeDetectionStrategy, Component, Injectable, Input, NgModule, computed, inject, signal } from '@angular/core';
import { BrowserModule, bootstrapApplication, platformBrowser } from '@angular/platform-browser';
import { RouterModule, provideRouter } from '@angular/router';

@Injectable({ providedIn: 'root' })
export class Cart {
  items = signal<string[]>([]);
  count = computed(() => this.items().length);
}
@Injectable()
export class Rates {}

@Component({ selector: 'old-item', changeDetection: ChangeDetectionStrategy.OnPush, template: '<b>{{ name }}</b>' })
export class Item {
  @Input() name = '';
}
@Component({ selector: 'old-shipping', template: '' })
export class Shipping {
  rates = inject(Rates);
}
@Component({
  selector: 'old-banner',
  template: '<p [title]="status"></p>',
})
export class Banner {
  status = 'loading';
  ngAfterViewInit() { this.status = 'ready'; }
}
@Component({
  selector: 'shop-root',
  ${isModule ? '' : 'imports: [Item, RouterModule],'}
  template: \`<button (click)="add()">Add</button><output>{{ cart.count() }} items</output>
    <a routerLink="/shipping">Shipping</a><a routerLink="/banner">Banner</a>
    @for (name of cart.items(); track $index) { <old-item [name]="name" /> } <router-outlet />\`,
})
export class App {
  cart = inject(Cart);
  add() { this.cart.items.update((items) => [...items, 'Mug']); }
}
const routes = [{ path: 'shipping', component: Shipping }, { path: 'banner', component: Banner },
  { path: 'forms', loadChildren: () => import('./forms') }];
${
  isModule
    ? `@NgModule({ declarations: [App, Item, Shipping, Banner], imports: [BrowserModule, RouterModule.forRoot(routes)], bootstrap: [App] })
export class AppModule {}
platformBrowser().bootstrapModule(AppModule);`
    : 'bootstrapApplication(App, { providers: [core.provideZonelessChangeDetection(), provideRouter(routes)] });'
}
`;

function install(major, { angular, builder, more }) {
  const project = join(ROOT, 'target/live', `angular-${major}`);
  const parts = ['cli', 'common', 'compiler', 'compiler-cli', 'core', 'forms', 'platform-browser', 'router'];
  const packages = [builder, ...parts.map((name) => `@angular/${name}`)].map((name) => [name, angular]);
  const workspace = JSON.parse(readFileSync(join(SHOP, 'angular.json')));
  const { build } = workspace.projects['live-shop'].architect;
  build.builder = `${builder}:application`;
  Object.assign(build.options, { outputPath: 'dist', polyfills: more['zone.js'] ? ['zone.js'] : [] });
  const tsconfig = JSON.parse(readFileSync(join(SHOP, 'tsconfig.json')));
  Object.assign(tsconfig.compilerOptions, { module: 'ES2022', moduleResolution: 'bundler' });
  const files = {
    'package.json': JSON.stringify({
      private: true,
      dependencies: { ...Object.fromEntries(packages), rxjs: '7', tslib: '2', ...more },
    }),
    'angular.json': JSON.stringify(workspace),
    'tsconfig.json': JSON.stringify(tsconfig),
    'src/index.html': readFileSync(join(SHOP, 'src/index.html')),
    'src/main.ts': source(Boolean(more['zone.js'])),
    'src/forms.ts': formsSource(Boolean(more['zone.js'])),
  };
  mkdirSync(join(project, 'src'), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
  if (['.package-lock.json', '@angular/forms'].some((it) => !existsSync(join(project, 'node_modules', it)))) {
    execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', '--legacy-peer-deps'], {
      cwd: project,
    });
  }
  return project;
}

for (const [major, version] of Object.entries(VERSIONS)) {
  const project = install(major, version);
  soakRouter(major, project);
  const line = (text) => lineOf('src/main.ts', text, project);
  bothWays(`Forms on Angular ${major}`, (agent) => checkForms(agent, project), { project });
  bothWays(
    `Angular ${major}`,
    async ({ open, call, act }) => {
      const { angular, zoneless, stable } = await open('/');
      assert.deepEqual([angular.split('.')[0], zoneless, stable], [major, major !== '17', true]);
      await act('click', 'text=Add');
      const item = await call('inspect_component', { component: 'Item' });
      assert.deepEqual(
        [item.inputs, item.changeDetection, item.at],
        [{ name: 'Mug' }, 'OnPush', line('class Item')],
      );
      await call('set_component_property', { component: 'Item', property: 'name', value: 'Cup' });
      await act('wait', 'b', 'Cup');

      await call('set_signal', { component: 'Cart', property: 'items', value: ['a', 'b'] });
      await act('wait', 'output', '2 items');
      const { nodes } = await call('inspect_signals', { component: 'App' });
      const [count, items] = ['Cart.count', 'Cart.items'].map((name) => nodes.find((it) => it.name === name));
      assert.deepEqual([count.value, count.reads, count.at], [2, [items.id], line('count = computed')]);
      const [loop] = (await call('for_blocks')).blocks;
      assert.deepEqual([loop.items, loop.track], [2, 'index']);
      assert.match((await call('explain_injection', { injector: 'Item', token: 'Cart' })).outcome, /^Root/);
      assert.equal((await call('snapshot')).components.total, 3);

      assert.equal((await act('click', 'text=Shipping')).stable, true);
      const missing = await call('explain_error');
      assert.deepEqual(
        [missing.at, missing.missing.name, missing.missing.at],
        [line('inject(Rates)'), 'Rates', line('class Rates')],
      );
      await act('click', 'text=Banner');
      const changed = await call('explain_error', { code: 'NG0100' });
      assert.deepEqual(
        [changed.at, changed.suspects.lateHooks[0].at],
        [line('[title]'), line('ngAfterViewInit')],
      );
    },
    { project },
  );
}
