// Analog's file routes, as this page's router has them.

import { question } from '../core/questions.ts';
import { nativeFetch, own, type Private } from '../core/safe.ts';
import { describe } from '../core/values.ts';
import { whyNoApp } from '../core/views.ts';
import { routers } from './router/routes.ts';

/** The file of a route, by what Analog keeps on it for `load()`. */
function fileOf(config: Private): string | undefined {
  const key = Object.getOwnPropertySymbols(config ?? {}).find((it) =>
    it.description?.includes('Route Metadata'),
  );
  return key && own(own(config, key), 'endpointKey')?.replace(/\.server\.ts$/, '.page.ts');
}

question('analogPage', () => {
  const router = routers.at(-1);
  if (!router) throw new Error(whyNoApp() ?? 'this app has no router');
  const { url, root } = router.routerState.snapshot;
  const files = [];
  let params = {};
  for (let route = root; route; route = route.firstChild) {
    const file = fileOf(route.routeConfig);
    params = { ...params, ...route.params };
    if (file) files.push({ file, load: describe(route.data.load, { depth: 8, limit: 100 }) });
  }
  return { url, params, files };
});

/** A dev server writes the list of page files into the router's own module. Null if that is not to be found. */
question('analogFiles', async () => {
  for (const { name } of performance.getEntriesByType('resource')) {
    if (!name.startsWith(`${location.origin}/`) || !/analogjs[-_]router[^/]*$/.test(name)) continue;
    const text = await (await nativeFetch(name, { cache: 'force-cache' })).text();
    const files = [...text.matchAll(/"([^"\n]+\.(?:ts|md))": ?\(\) ?=>/g)].map(([, file]) => file);
    if (text.includes('ANALOG_ROUTE_FILES') && files.length) return files;
  }
  return null;
});
