// Angular projects for tests and benchmarks.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from './paths.mjs';

export const SHOP = join(ROOT, 'examples/angular-shop');

export const manifest = (more = {}) =>
  JSON.stringify({ dependencies: { '@angular/core': '^22.0.0', ...more } });

/** Writes `{ path: text }` below `root`, and returns `root`. */
export function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

export const project = (box, files) => writeFiles(box.path('app'), { 'package.json': manifest(), ...files });

export const component = (name, template, more = '') => `
import { Component } from '@angular/core';
@Component({ selector: 'x-${name.toLowerCase()}', template: \`${template}\`, ${more} })
export class ${name} {}
`;

/** An app of `features` lazy features, each with ten routed components and their templates and tests. */
export function generateApp(root, features) {
  const range = (length) => Array.from({ length }, (_, index) => index);
  const lazy = range(features).map(
    (f) => `{ path: 'f${f}', loadChildren: () => import('@app/f${f}/routes') }`,
  );
  writeFiles(root, {
    'package.json': manifest(),
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@app/*": ["./src/*"] } } }',
    'src/main.ts': `import { provideRouter } from '@angular/router';\nprovideRouter([${lazy.join(',\n')}]);`,
  });
  const methods = range(15).map(
    (m) => `  step${m}(by: number) {\n    this.count.update((it) => it + by * ${m});\n  }`,
  );
  for (const f of range(features)) {
    const imports = range(10).map((c) => `import { C${c} } from './c${c}/view';`);
    const routes = range(10).map((c) => `{ path: 'c${c}', component: C${c} }`);
    writeFiles(root, { [`src/f${f}/routes.ts`]: `${imports.join('\n')}\nexport default [${routes}];` });
    for (const c of range(10)) {
      const source = `import { Component, input, signal } from '@angular/core';
${c ? imports[0].replace('./', '../') : ''}
@Component({ selector: 'f${f}-c${c}', imports: [${c ? 'C0' : ''}], templateUrl: './view.html' })
export class C${c} {\n  label = input('');\n  count = signal(0);\n${methods.join('\n')}\n}\n`;
      writeFiles(join(root, `src/f${f}/c${c}`), {
        'view.ts': source,
        'view.spec.ts': source,
        'view.html': `<f${f}-c0 />\n${'<p class="row" [title]="label()">{{ count() | number }}</p>\n'.repeat(15)}`,
      });
    }
  }
  return root;
}
