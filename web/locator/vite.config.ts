import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    rolldownOptions: { input: 'src/main.ts', output: { format: 'iife', entryFileNames: 'locator.js' } },
  },
});
