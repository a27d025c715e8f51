import { defineConfig } from 'vite';

export default defineConfig({
  // Relative URLs work under any `--base`.
  base: './',
  build: {
    target: ['chrome123', 'firefox128', 'safari17.5'],
    modulePreload: false,
    rolldownOptions: { output: { entryFileNames: 'panel.js', assetFileNames: 'panel[extname]' } },
  },
});
