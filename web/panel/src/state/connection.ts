// Signs in, then waits on the server for news. Views pull what they need, so a busy page is never flooded.

import { signal } from '@preact/signals';
import { access, ask, Refusal, signIn } from './api.ts';
import { go, route } from './route.ts';
import { shareSignIn } from './twin.ts';
import { changeOf, sleep } from './waiting.ts';

interface About {
  binary: string;
  /** Set when `ORIEL_HOME` is, which a tap then needs too. */
  home: string | null;
  filterHelp: string;
  readOnly: boolean;
  /** Those that a call can be sent to again. Null if sending is switched off. */
  servers: string[] | null;
  /** Where spans go. Null if no collector is named, or sending is switched off. */
  collector: { endpoint: string; payloads: boolean } | null;
  /** False when the config has switched traffic off. */
  showsTraffic: boolean;
}

export const about = signal<About>();
export const isOnline = signal(true);
/** Rises when the store has changed, and on reconnecting. */
export const pulse = signal(0);

const MIN_PULSE_MS = 80;
export const RETRY_MS = 700;

export const isVisible = signal(!document.hidden);
document.addEventListener('visibilitychange', () => {
  isVisible.value = !document.hidden;
});

export async function connect(): Promise<never> {
  let stamp: number[] | undefined;
  let storeFile: number | undefined;
  for (;;) {
    try {
      const { link, twin } = route.peek();
      if (link) await redeemLink();
      if (link || twin) await shareSignIn();
      if (stamp === undefined) about.value = await ask<About>('about');
      access.value = 'granted';
      isOnline.value = true;
      // Browsers allow few connections to a host, so hidden tabs hold none.
      if (stamp !== undefined && !isVisible.peek()) await changeOf([isVisible]);
      const latest = await ask<number[]>('pulse', { stamp });
      // In a store that has replaced another, ids start again.
      storeFile ??= latest[3];
      if (storeFile !== latest[3]) {
        history.replaceState(null, '', location.pathname);
        location.reload();
      }
      if (String(latest) !== String(stamp)) pulse.value++;
      stamp = latest;
      await followPointer(latest[2] ?? 0);
      await sleep(MIN_PULSE_MS);
    } catch {
      stamp = undefined;
      const isSignedOut = access.peek() === 'missing' || access.peek() === 'expired';
      isOnline.value = isSignedOut;
      await (isSignedOut ? changeOf([route, signIns]) : sleep(RETRY_MS));
    }
  }
}

let pointedAt: number | undefined;

/** Goes where `open_in_panel` has pointed since this page was loaded. */
async function followPointer(time: number): Promise<void> {
  if (pointedAt !== undefined && time > pointedAt) location.hash = await ask<string>('angular/pointed');
  pointedAt = time;
}

/** Rises when another tab signs in. */
const signIns = signal(0);
addEventListener('storage', () => signIns.value++);

async function redeemLink(): Promise<void> {
  try {
    await signIn(route.peek().link ?? '');
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A credential from before may still open the panel.
    if (access.peek() !== 'granted') access.value = 'expired';
  }
  go({ link: undefined }, 'replace');
}
