// For `node --import`: confines a server that calls `listen(port)` to loopback, and prints its address.

import { Server } from 'node:net';

const { listen } = Server.prototype;

Server.prototype.listen = function (port, ...rest) {
  if (!/^\d+$/.test(String(port))) throw new Error('only listen(port) can be confined to loopback');
  this.once('listening', () => {
    const address = this.address();
    console.error(`listening on http://${address.address}:${address.port}`);
  });
  return listen.call(this, Number(port), '127.0.0.1', ...rest.filter((arg) => typeof arg === 'function'));
};
