// The example app with stores, and the API that it calls.

import { join } from 'node:path';
import { built, filesOf, listen } from './live.mjs';
import { ROOT } from './paths.mjs';

export const STORE_SHOP = join(ROOT, 'examples/store-shop');
export const PRODUCTS = [
  { id: 1, name: 'Kettle', price: 30 },
  { id: 2, name: 'Mug', price: 8 },
];

/** Returns its origin, and `hits`: how often each path under `/api/` was asked for. */
export async function serveStoreShop(box, configuration = 'development') {
  const files = filesOf(await built(configuration, STORE_SHOP));
  const hits = {};
  const origin = await listen(box, (request, response) => {
    const { pathname } = new URL(request.url, 'http://app');
    if (!pathname.startsWith('/api/') || pathname === '/api/missing') return files(request, response);
    hits[pathname] = (hits[pathname] ?? 0) + 1;
    if (pathname === '/api/never') return;
    if (pathname === '/api/moved') return response.writeHead(302, { location: '/api/here' }).end();
    const bodies = { '/api/products': PRODUCTS, '/api/session': { accessToken: 'at-77c1e0b2', name: 'Ann' } };
    const body = JSON.stringify(bodies[pathname] ?? { served: hits[pathname] });
    const send = () => response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    setTimeout(send, pathname.startsWith('/api/slow/') ? 60 : 0);
  });
  return { origin, hits };
}
