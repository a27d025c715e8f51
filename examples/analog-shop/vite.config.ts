import analog from '@analogjs/platform';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [
    analog({
      prerender: { routes: ['/', '/about'] },
      nitro: { routeRules: { '/account': { ssr: false }, '/news': { swr: 60 } } },
    }),
  ],
});
