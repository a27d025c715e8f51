import { readFileSync } from 'node:fs';
import { defineConfig } from 'vite';

const published = (name: string): string =>
  readFileSync(new URL(import.meta.resolve(`axe-core/${name}`)), 'utf8');

// axe-core goes in as it is published, with its notice. It takes the global `axe`, which the app may be using, and
// would announce itself to an AMD or CommonJS loader on the page.
const wrapped = `((define, module, apps) => {
${published('axe.min.js')}
Object.defineProperty(window, '__orielAxe', { value: window.axe, configurable: true });
if (apps) Object.defineProperty(window, 'axe', apps);
else delete window.axe;
})(undefined, undefined, Object.getOwnPropertyDescriptor(window, 'axe'));
`;

export default defineConfig({
  build: { rolldownOptions: { input: 'axe-core' } },
  plugins: [
    {
      name: 'axe',
      load: () => '',
      generateBundle(_, bundle) {
        for (const name of Object.keys(bundle)) delete bundle[name];
        this.emitFile({ type: 'asset', fileName: 'axe.js', source: wrapped });
        for (const fileName of ['LICENSE', 'LICENSE-3RD-PARTY.txt'])
          this.emitFile({ type: 'asset', fileName, source: published(fileName) });
      },
    },
  ],
});
