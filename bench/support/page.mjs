// Measurements taken inside a page, so that the driver's own delays do not count.

/** Runs before the page's scripts. `watch.when(test)` gives the time of the first frame in which it holds. */
export function installWatch() {
  const frame = () => new Promise(requestAnimationFrame);
  const when = async (test) => {
    for (const deadline = performance.now() + 60_000; performance.now() < deadline; await frame()) {
      if (test()) return performance.now();
    }
    throw new Error(`waited a minute for ${test}`);
  };
  let longest = 0;
  new PerformanceObserver((list) => {
    for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
  }).observe({ type: 'longtask' });

  window.watch = {
    when,
    rows: () => [...document.querySelectorAll('.row[role=option]')].map((row) => row.textContent),
    says: (text) => document.querySelector('.view').textContent.includes(text),
    firstRows:
      location.protocol === 'http:' &&
      when(() => document.querySelector('.row[role=option]')).catch(() => NaN),
    /** The longest task since the last call. Tasks under 50 ms are not reported, and count as 0. */
    async longestTask() {
      await new Promise((resolve) => setTimeout(resolve, 100));
      const ms = longest;
      longest = 0;
      return ms;
    },
    /** Frames a second, with `eachFrame` run in every one. */
    async frameRate(ms, eachFrame = () => {}) {
      const began = await frame();
      let [frames, now] = [0, began];
      for (; now - began < ms; frames++) {
        eachFrame();
        now = await frame();
      }
      return (frames * 1000) / (now - began);
    },
    /** Puts text in the filter box as typing does, and gives the time. */
    type(text) {
      const box = document.querySelector('[aria-label=Filter]');
      box.value = text;
      box.dispatchEvent(new InputEvent('input', { bubbles: true }));
      return performance.now();
    },
  };
}

/** The page's JavaScript heap after a collection, in MiB. */
export async function heapMib(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const { usedSize } = await session.send('Runtime.getHeapUsage');
  await session.detach();
  return usedSize / 2 ** 20;
}
