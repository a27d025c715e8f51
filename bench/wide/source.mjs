// Every tool and command that reads an Angular project's source: cold in a new process, and warm after one edit.

import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { generateApp, manifest, SHOP, writeFiles } from '../../tests/support/angular.mjs';
import { ORIEL, ROOT } from '../../tests/support/paths.mjs';
import { dice } from '../support/workload.mjs';
import { times } from './shapes.mjs';
import { atBothSizes, floorOf } from './timing.mjs';
import { run, waysIn } from './ways.mjs';

/** For required arguments, by name. */
const VALUES = { name: 'number', url: '/copy0/about' };
const example = (name, folder) => join(ROOT, 'examples', name, folder);

function writeChunks(folder, scale) {
  const chunk = (id) => [
    `chunk${id}.js`,
    `import"./chunk${id >> 1}.js";export default"${dice(id + 1).words(500)}"`,
  ];
  writeFiles(folder, {
    'index.html': '<script src="chunk9.js"></script>',
    ...Object.fromEntries(times(20 * scale, chunk)),
  });
}

const PROJECTS = {
  Angular(root, scale) {
    generateApp(root, 10 * scale);
    const build = { builder: '@angular/build:application', options: { browser: 'src/main.ts' } };
    const projects = { app: { projectType: 'application', root: '', architect: { build } } };
    writeFiles(root, { 'angular.json': JSON.stringify({ projects }) });
    writeChunks(join(root, 'dist/app/browser'), scale);
    times(2 * scale, (copy) => {
      cpSync(join(SHOP, 'src'), join(root, `src/shop${copy}`), { recursive: true });
      cpSync(example('store-shop', 'src'), join(root, `src/stores${copy}`), { recursive: true });
    });
  },

  Analog(root, scale) {
    cpSync(example('analog-shop', 'src'), join(root, 'src'), { recursive: true });
    cpSync(example('analog-shop', 'vite.config.ts'), join(root, 'vite.config.ts'));
    writeFiles(root, {
      'package.json': manifest({ '@analogjs/platform': '^2.0.0', '@analogjs/router': '^2.0.0' }),
    });
    writeChunks(join(root, 'dist/client'), scale);
    times(15 * scale, (copy) => {
      for (const folder of ['src/app/pages', 'src/server/routes/api'])
        cpSync(example('analog-shop', folder), join(root, folder, `copy${copy}`), { recursive: true });
      writeFiles(root, {
        [`src/content/post${copy}.md`]: `---\ntitle: Post ${copy}\n---\n${'Text. '.repeat(500)}`,
      });
    });
  },
};

export async function source() {
  for (const [name, generate] of Object.entries(PROJECTS)) {
    await atBothSizes('source', name, async (box, scale, time) => {
      const root = box.path('app');
      generate(root, scale);
      box.env.ORIEL_ROOT = root;
      const search = floorOf('rg', () =>
        run(box, ['rg', '-c', '-g', '*.{ts,html}', '-g', '!*.spec.ts', '@Component', root]),
      );
      const walk = floorOf('find', () => run(box, ['find', root, '-size', '-0']));
      const before = () => appendFileSync(join(root, 'src/main.ts'), '// an edit\n');
      const { ways } = await waysIn(box);
      for (const { call } of Object.values(ways)) await call('scan_components', {});
      const tools = (await box.json('call')).filter(
        ({ group, inputSchema }) =>
          group === (name === 'Analog' ? 'analog' : 'source') && inputSchema.properties?.offset,
      );
      for (const { name: tool, inputSchema } of tools) {
        const args = Object.fromEntries((inputSchema.required ?? []).map((key) => [key, VALUES[key]]));
        for (const [via, { call }] of Object.entries(ways)) {
          await time(tool, via, [via === 'CLI' ? search : walk], () => call(tool, args), { before });
        }
      }
      await time('oriel scan', 'CLI', [search], () => run(box, [ORIEL, 'scan', 'components']));
      await time('oriel lint', 'CLI', [search], () => run(box, [ORIEL, 'lint']));
    });
  }
}
