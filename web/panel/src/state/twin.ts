// An overlay frames the panel as `localhost` or as `127.0.0.1`, whichever its page has, and each name has a storage of
// its own. A tab that is signed in under one goes to the other with a new link, and comes back.

import { ask } from './api.ts';
import { go, route } from './route.ts';

const TWINS: Record<string, string> = { localhost: '127.0.0.1', '127.0.0.1': 'localhost' };
const twin = TWINS[location.hostname];

/** This page under the other name, with no hash. */
export const twinUrl = twin && `${location.origin.replace(location.hostname, twin)}${location.pathname}`;

export async function shareSignIn(): Promise<void> {
  const hasArrived = route.peek().twin === 'back';
  go({ twin: undefined }, 'replace');
  if (!twinUrl || window !== top) return;
  const place = location.hash.slice(1);
  if (hasArrived) return leaveFor(`${twinUrl}#${place}`);
  const { hash } = await ask<{ hash: string | null }>('twin');
  if (hash) await leaveFor(`${twinUrl}${hash}&twin=back&${place}`);
}

const leaveFor = (url: string): Promise<void> => new Promise(() => location.replace(url));
