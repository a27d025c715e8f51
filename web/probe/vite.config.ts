import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    // Native async functions: zone.js cannot see their promises, and the DevTools protocol awaits no others.
    target: 'es2022',
    rolldownOptions: { input: 'src/main.ts', output: { format: 'iife', entryFileNames: 'probe.js' } },
  },
});
