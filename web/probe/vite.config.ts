import { defineConfig, type Plugin } from 'vite';
import schema from '../../docs/oriel.config.schema.json' with { type: 'json' };

const { navigations, formTimeline, httpCalls, changeLog, cdCycles, cdSlowMs } =
  schema.properties.limits.properties;
const limits = Object.entries({ navigations, formTimeline, httpCalls, changeLog, cdCycles, cdSlowMs });

/**
 * Makes one script of the two modules: a function that holds the answers, the line at which
 * crates/angular-live/src/settings.rs cuts, and what runs at boot.
 */
const joinParts: Plugin = {
  name: 'join-parts',
  transform(code) {
    if (/^export let /m.test(code))
      this.error('the answers get copies of what is shared, so export no `let`');
  },
  generateBundle(_, bundle) {
    const { 'probe.js': boot, 'answers.js': answers, ...others } = bundle;
    if (boot?.type !== 'chunk' || answers?.type !== 'chunk' || Object.keys(others).length)
      return this.error(`expected two chunks, and got ${Object.keys(bundle)}`);
    const [exported, exports] = /export\s*\{([^}]*)\};?\s*$/.exec(boot.code) ?? this.error('no exports');
    const [imported, imports] = /^import\s*\{([^}]*)\}[^;]*;/.exec(answers.code) ?? this.error('no imports');
    const pairs = (list: string) => list.split(',').map((it) => it.trim().split(' as '));
    const atBoot = new Map(pairs(exports).map(([own, shown = own]) => [shown, own]));
    // By position, which spares each name twice.
    const shared = pairs(imports).map(([shown]) => atBoot.get(shown));
    const taken = pairs(imports).map((it) => it.at(-1));
    boot.code = [
      `const ORIEL_ANSWERS=(ORIEL_SHARED)=>{'use strict';const[${taken}]=ORIEL_SHARED;`,
      `${answers.code.slice(imported.length)}};`,
      '// boot',
      `(function(){'use strict';const ORIEL_SHARED=()=>[${shared}];${boot.code.slice(0, -exported.length)}})();`,
    ].join('\n');
    // The engine then holds it in one byte a character, and scans it faster.
    boot.code = boot.code.replace(
      /[^ -~\s]/g,
      (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
    delete bundle['answers.js'];
  },
};

export default defineConfig({
  plugins: [joinParts],
  define: { ORIEL_DEFAULT_LIMITS: Object.fromEntries(limits.map(([name, it]) => [name, it.default])) },
  build: {
    // Native async functions: zone.js cannot see their promises, and the DevTools protocol awaits no others.
    target: 'es2022',
    rolldownOptions: {
      input: { probe: 'src/main.ts', answers: 'src/answers.ts' },
      preserveEntrySignatures: 'allow-extension',
      output: { entryFileNames: '[name].js' },
    },
  },
});
