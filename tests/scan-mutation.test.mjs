import assert from 'node:assert/strict';
import { test } from 'node:test';
import { project } from './support/angular.mjs';
import { sandbox } from './support/sandbox.mjs';

function routesAfter(t, code) {
  const box = sandbox(t);
  const root = project(box, {
    'helpers.ts': `export function prefix(all) { for (const r of all) r.path = 'p/' + r.path; }
      export const label = (all) => all.forEach((r) => { r.data = {}; label(r.children ?? []); });
      export function spin(all) { all.sort(); spin(all); all.reverse(); spin(all); }`,
    'main.ts': `import { provideRouter } from '@angular/router'; import { guard, log } from 'lib';
      import { prefix, label, spin } from './helpers';
      const a = { path: 'a', canActivate: [guard] };
      const list = [a, { path: 'b', children: [{ path: 'c' }] }];
      ${code};
      provideRouter(list);`,
  });
  return box.json('scan', 'routes', '--root', root);
}

const CERTAIN_AFTER = {
  "list.forEach((r) => { r.path = 'x/' + r.path; })": '',
  "list.forEach(function (r) { r.path += 'x'; })": '',
  "for (let i = 0; i < 2; i++) list[i].path = 'x'": '',
  "for (const r of list) r.children?.forEach((c) => (c.path = 'x'))": '/a /b',
  "const found = list.find(log); found.path = 'x'": '',
  "Object.assign(a, { path: 'x' })": '/b /b/c',
  "list[1].children[0].path = 'x'": '/a /b',
  "list[0] = { path: 'x' }": '/b /b/c',
  'prefix(list)': '',
  'const done = prefix(list)': '',
  'prefix([a])': '/b /b/c',
  'label([a]); spin([a]); log([a]); const done = label(list)': '/a /b /b/c',
  "list[1].children.push({ path: 'd' }); if (log()) list[1].children?.push({ path: 'e' })": '/a /b /b/c /b/d',
  "list[log()].children.push({ path: 'd' })": '/a /b /b/c',
  'const outer = (all) => prefix(all); outer(list[1].children)': '/a /b',
  "function later() { list[0].path = 'x'; }": '/b /b/c',
  'list[1].children.splice(0, 1)': '/a /b',
  'const last = list[1].children.pop()': '/a /b',
  'list[1].children.length = 0': '/a /b',
  'label(list); spin(list); log(list); list.forEach((r) => log(r.path))': '/a /b /b/c',
  "list[0].data = {}; Object.assign(a, { title: 'A' }); list.push({ path: 'd' })": '/a /b /b/c /d',
  "list.forEach((r) => { const copy = { ...r }; copy.path = 'x'; }); [...list].pop()": '/a /b /b/c',
};

for (const [code, expected] of Object.entries(CERTAIN_AFTER)) {
  test(`only untouched routes are certain after ${code}`, async (t) => {
    const certain = (await routesAfter(t, code)).filter((row) => row.fullPath && !row.condition);
    assert.equal(certain.map((row) => row.fullPath).join(' '), expected);
  });
}

test('a push into a nested list is followed, with its condition', async (t) => {
  const rows = await routesAfter(t, "if (log()) list[1].children.push({ path: 'd' })");
  assert.deepEqual(
    rows.slice(3).map((row) => [row.fullPath, row.condition]),
    [['/b/d', 'log()']],
  );
});

test('a removal is a condition, and a changed guard is unresolved', async (t) => {
  const [removed] = await routesAfter(t, 'list.shift()');
  assert.deepEqual([removed.fullPath, removed.condition], ['/a', 'not removed by list.shift()']);
  for (const code of ['delete a.canActivate', 'a.canActivate.pop()', 'list[0].canActivate = []']) {
    const [row] = await routesAfter(t, code);
    assert.deepEqual([row.fullPath, row.guards, row.unresolved], ['/a', undefined, { fields: code }]);
  }
});
