import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    ssr: true,
    // Angular 17 runs on Node 18.
    target: 'node18',
    minify: true,
    rolldownOptions: { input: 'src/main.ts', output: { format: 'cjs', entryFileNames: 'hook.cjs' } },
  },
});
