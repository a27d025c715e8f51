// The page as a whole: what it is, whether it has settled, and the digest of all collectors.

import { angular, isDevelopment } from '../core/boot.ts';
import { device, hasDom } from '../core/dom.ts';
import { settings } from '../core/settings.ts';
import '../core/code.ts';
import { clearLogs, lastPosition } from '../core/log.ts';
import { conditions, question, reasonOf, sections } from '../core/questions.ts';
import { type Private, sleep, within } from '../core/safe.ts';
import { angularVersion, whyNoApp } from '../core/views.ts';
import { errorsAfter } from './errors/watch.ts';
import { openRequests } from './http.ts';

/** An app may fetch its settings before it starts Angular. */
const LATE_BOOT_MS = 300;
/** For an app that has been seen never to settle, as with an interval inside the zone. */
const RESTLESS_MS = 500;
let isRestless = false;
/** The log position at which the last action began. */
let markedAt = 0;

function about() {
  const place = hasDom
    ? { url: location.href, title: document.title, hidden: document.hidden || undefined }
    : { title: device.name };
  const facts = { ...place, platform: device.platform };
  const note = whyNoApp();
  const version = angularVersion();
  if (note) return { ...facts, angular: version, note };
  const build = isDevelopment() ? 'development' : 'production';
  return { ...facts, angular: version, build, zoneless: !angular.zone?._inner };
}

function busyWith(): string | undefined {
  if (hasDom && document.readyState === 'loading') return 'loading';
  if (openRequests()) return 'requests';
  if (angular.zone?.hasPendingMacrotasks) return 'timers';
  return angular.pendingTasks.some(({ pendingTasks }) => pendingTasks.size) ? 'tasks' : undefined;
}

const isStable = (): boolean => !busyWith();

async function settle(limitMs: number): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  const left = () => deadline - performance.now();
  await within(
    left(),
    () => !hasDom || !whyNoApp() || (document.readyState === 'complete' && !openRequests()),
  );
  await within(Math.min(left(), LATE_BOOT_MS), () => !whyNoApp());
  // Twice in a row, since one piece of work often starts the next.
  do {
    if (!(await within(left(), isStable))) return false;
    await sleep(0);
  } while (!isStable() && left() > 0);
  return isStable();
}

question('about', about);
question('settings', (changed) => void Object.assign(settings, changed));
question('position', () => ({ position: lastPosition(), document: performance.timeOrigin }));
question('mark', () => {
  markedAt = lastPosition();
});
question('clear', ({ target }) => {
  const erased = clearLogs(target);
  return { erased, skipped: Object.keys(erased).length ? undefined : `Oriel records nothing of "${target}"` };
});

question('settle', async ({ limitMs }: { limitMs: number }) => {
  const stable = await settle(isRestless ? RESTLESS_MS : limitMs);
  isRestless = !stable && !openRequests() && !whyNoApp();
  return { ...about(), stable, busyWith: stable ? undefined : busyWith(), newErrors: errorsAfter(markedAt) };
});

question('condition', (args: Private) => {
  const check = conditions.get(args.condition);
  if (!check) throw new Error(`$noCondition\t${args.condition}`);
  // After a reload, all that is recorded came later than the start of the wait.
  return check({ ...args, after: args.document === performance.timeOrigin ? args.after : 0 });
});

sections.set('page', about);

function snapshot({ names, limit }: { names: string[]; limit: number }): object {
  const digest: Record<string, unknown> = {};
  const skipped: Record<string, string> = {};
  for (const name of names) {
    try {
      const collect = sections.get(name);
      if (collect) digest[name] = collect(limit);
      else skipped[name] = '$notCollected';
    } catch (error) {
      skipped[name] = reasonOf(error);
    }
  }
  return { digest, skipped };
}

question('snapshot', snapshot, { isInstant: true });
