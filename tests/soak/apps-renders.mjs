// 500 renders in one server leave memory flat, and no process or profile behind.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { panelOf, profilesIn, published, renderer } from '../support/apps.mjs';
import { survivors } from '../support/processes.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { until } from '../support/until.mjs';

const RENDERS = 500;
const WARM_UP = 100;

function megabytes(tree) {
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', tree.map(({ pid }) => pid).join()], {
    encoding: 'utf8',
  });
  return sizes.split('\n').reduce((sum, kilobytes) => sum + kilobytes / 1024, 0);
}

test(`${RENDERS} renders`, async (t) => {
  const box = sandbox(t);
  const { render, client, pid } = await renderer(box);
  const samples = [];
  for (let count = 1; count <= RENDERS; count++) {
    const answer = await render({
      panelPath: panelOf(published('basic-vanillajs')),
      fixture: { time: `t${count}.` },
    });
    assert.ok(
      answer.ok && answer.text.includes(`t${count}.`) && answer.images.length,
      JSON.stringify(answer),
    );
    if (count >= WARM_UP && count % 20 === 0) {
      const [server, ...browser] = box.watch(pid);
      samples.push({ server: megabytes([server]), browser: megabytes(browser), processes: browser.length });
    }
  }
  // A sample may catch one page closing while the next opens, so the least of several is taken.
  const least = (some, key) => Math.min(...some.map((sample) => sample[key]));
  for (const [key, allowed] of Object.entries({ server: 10, browser: 150, processes: 1 })) {
    const [early, late] = [least(samples.slice(0, 5), key), least(samples.slice(-5), key)];
    t.diagnostic(`${key}: ${Math.round(early)}, then ${Math.round(late)}`);
    assert.ok(late - early <= allowed, `${key} grew from ${early} to ${late}`);
  }
  const tree = box.watch(pid);
  await client.close();
  await until('the browser to close', () => !survivors(tree).length && !profilesIn(box.dir).length);
});
