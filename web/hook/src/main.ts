// Runs in an app's server process. Loading it is all that it takes: `node --require FILE`, or `require(FILE)` at
// any time before the requests of interest. Oriel writes its address and the hook's secret into the file.

import { isMainThread } from 'node:worker_threads';
import { watchFetch } from './calls.ts';
import { watchErrors } from './errors.ts';
import { connect } from './link.ts';
import { watchRequests } from './requests.ts';

// Compilers and Nitro's handlers run in workers, and their requests and output pass through the main thread.
if (isMainThread) {
  connect();
  watchRequests();
  watchFetch();
  watchErrors();
}
