import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    target: 'es2022',
    rolldownOptions: { input: 'src/main.ts', output: { format: 'iife', entryFileNames: 'overlay.js' } },
  },
});
