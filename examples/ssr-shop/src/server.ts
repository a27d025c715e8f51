import { join } from 'node:path';
import {
  AngularNodeAppEngine,
  createNodeRequestHandler,
  isMainModule,
  writeResponseToNodeResponse,
} from '@angular/ssr/node';
import express from 'express';

const PRODUCTS = ['Lamp', 'Chair'];
const app = express();
const engine = new AngularNodeAppEngine();

app.get('/api/products', (_, response) => response.json(PRODUCTS));
app.get('/api/products/:id', (request, response) => response.json(PRODUCTS[Number(request.params.id)]));
// Angular hands no such answer to the browser, which therefore asks again.
app.get('/api/stock', (_, response) => response.set('cache-control', 'no-store').json(7));
app.use(express.static(join(import.meta.dirname, '../browser'), { index: false, redirect: false }));
app.use(async (request, response, next) => {
  const page = await engine.handle(request);
  return page ? writeResponseToNodeResponse(page, response) : next();
});

if (isMainModule(import.meta.url)) {
  const port = Number(process.env.PORT ?? 4000);
  app.listen(port, '127.0.0.1', () => console.log(`Listening on http://127.0.0.1:${port}`));
}

export const reqHandler = createNodeRequestHandler(app);
