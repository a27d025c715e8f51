// Rendering a panel that lists its fixture, beside Playwright drawing the same list with no host and no sandbox.

import { writeFileSync } from 'node:fs';
import { BROWSER, buildTasks, commandFlags, panel, step } from '../../tests/support/apps.mjs';
import { launchBrowser } from '../../tests/support/panel.mjs';
import { ORIEL, ROOT } from '../../tests/support/paths.mjs';
import { initialize, toolCall } from '../../tests/support/rpc.mjs';
import { servers } from '../../tests/support/servers.mjs';
import { dice } from '../support/workload.mjs';
import { times } from './shapes.mjs';
import { atBothSizes, floorOf } from './timing.mjs';
import { run, waysIn } from './ways.mjs';

const BODY = `<button onclick="show('clicked')">Go</button><ul id="list" style="max-height: 400px; overflow: auto"></ul>`;
const DRAW = `const draw = (rows) => list.append(...rows.map((row) => Object.assign(document.createElement('li'), { textContent: row })));`;
const LISTEN = `addEventListener('message', ({ data }) => data.params?.structuredContent && draw(data.params.structuredContent.rows));`;

export async function apps() {
  const kept = await launchBrowser();
  await atBothSizes('apps', 'a list', async (box, scale, time) => {
    const { words } = dice(1);
    const fixture = { rows: times(200 * scale, () => words(8)) };
    const panelPath = box.path('panel.html');
    writeFileSync(panelPath, panel(BODY, DRAW + LISTEN));
    writeFileSync(box.path('fixture.json'), JSON.stringify(fixture));
    Object.assign(box.env, { ORIEL_BROWSER: BROWSER, TMPDIR: box.dir });
    const [command, ...serverArgs] = (await buildTasks(box)).server;
    const config = { servers: { tasks: { command, args: serverArgs } } };
    writeFileSync(box.path('oriel.config.json'), JSON.stringify(config));

    async function draw(browser) {
      await using page = await browser.newPage({ viewport: { width: 800, height: 600 } });
      await page.setContent(`${BODY}<script>${DRAW} draw(${JSON.stringify(fixture.rows)})</script>`);
      await page.screenshot();
    }
    const warm = floorOf('Playwright', () => draw(kept));
    const cold = floorOf('cold Playwright', async () => {
      await using browser = await launchBrowser();
      await draw(browser);
    });

    const { ways, npm } = await waysIn(box);
    const args = { panelPath, fixture };
    const steps = [step('click', 'text=Go')];
    for (const [via, { call }] of Object.entries(ways)) {
      const floors = [via === 'CLI' ? cold : warm];
      if (via !== 'CLI') await call('render_panel', args);
      await time('render_panel', via, floors, () => call('render_panel', args));
      await time('interact', via, floors, () => call('interact', { ...args, steps }));
    }
    await time('render_from_server', 'MCP stdio', [cold], () =>
      ways['MCP stdio'].call('render_from_server', { server: 'tasks', tool: 'list_tasks' }),
    );
    await time('renderPanel', 'npm', [warm], () => npm('renderPanel', args));
    const render = [ORIEL, 'render', '--panel-path', panelPath, '--fixture', '@fixture.json'];
    await time('oriel render', 'CLI', [cold], () => run(box, render));
    await time('oriel render --runner jsdom', 'CLI', [cold], () =>
      run(box, [...render, '--runner', 'jsdom'], { cwd: box.dir, env: { ORIEL_ROOT: ROOT } }),
    );

    const echo = { message: fixture.rows.join() };
    writeFileSync(box.path('echo.json'), JSON.stringify(echo));
    const direct = floorOf('its server', () =>
      run(box, servers.everything, { input: initialize() + toolCall(1, 'echo', echo) }),
    );
    const capture = [
      'capture-fixture',
      ...commandFlags(servers.everything),
      '--full',
      '--tool',
      'echo',
      '--tool-args',
      '@echo.json',
    ];
    await time('oriel capture-fixture --command', 'CLI', [direct], () => run(box, [ORIEL, ...capture]));
  }).finally(() => kept.close());
}
