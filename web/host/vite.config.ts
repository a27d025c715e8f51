import { defineConfig, type EnvironmentOptions } from 'vite';

/** Each script is one file that imports no other, so each is a build of its own. */
const script = (name: string, format: 'iife' | 'es', isFirst = false): EnvironmentOptions => ({
  consumer: 'client',
  keepProcessEnv: true,
  build: {
    emptyOutDir: isFirst,
    rolldownOptions: {
      input: `src/${name}.ts`,
      external: /^node:/,
      output: { format, entryFileNames: `${name}.js` },
    },
  },
});

export default defineConfig({
  builder: {},
  environments: {
    client: script('stage', 'iife', true),
    sandbox: script('sandbox', 'iife'),
    jsdom: script('jsdom', 'es'),
  },
});
