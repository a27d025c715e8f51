// One run of varied traffic for the panel to show: a published server, a proxied one, and one that crashes.

import { connect } from './clients.mjs';
import { startProxy } from './proxy.mjs';
import { puppet } from './rpc.mjs';
import { tapped } from './sandbox.mjs';
import { serveHttp, servers } from './servers.mjs';

export const SECRET = 'correct-horse-battery';

/** Returns a function that gives the id of the newest call that matches a filter. */
export async function recordScene(box) {
  const proxy = await startProxy(box, (await serveHttp(box, 'kitchen')).url, ['--port', '0']);
  const [everything, kitchen, billing] = await Promise.all([
    connect(box, 'v1', tapped(servers.everything, ['--name', 'everything'])),
    connect(box, 'v1', proxy.url),
    connect(box, 'v1', tapped(puppet(), ['--name', 'billing'])),
  ]);
  const fails = (call) =>
    call.then(
      () => Promise.reject(new Error('the call should fail')),
      () => {},
    );
  await Promise.all([everything.listTools(), kitchen.listTools()]);
  await everything.callTool('echo', { message: 'first', password: SECRET });
  await everything.callTool('echo', { message: 'second', password: 'another-one-entirely' });
  await everything.callTool('get-structured-content', { location: 'Chicago' });
  await everything.callTool('get-tiny-image');
  await everything.callTool('trigger-sampling-request', { prompt: 'A dish?' });
  await Promise.all([kitchen.callTool('simmer', { ms: 400 }), kitchen.callTool('burn')]);
  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: () => stop.abort() };
  await fails(everything.callTool('trigger-long-running-operation', { duration: 0.4, steps: 2 }, options));
  await fails(billing.callTool('crash', { stderr: 'Error: the ledger is locked\n', code: 3 }));
  await Promise.all([everything.close(), kitchen.close()]);
  await proxy.stop();
  return async (filter) => (await box.json('calls', filter)).at(-1).id;
}
