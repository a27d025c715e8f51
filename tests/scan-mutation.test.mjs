import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInThisContext } from 'node:vm';
import { project } from './support/angular.mjs';
import { sandbox } from './support/sandbox.mjs';

function routesAfter(t, code) {
  const box = sandbox(t);
  const root = project(box, {
    'helpers.ts': `export function prefix(all) { for (const r of all) r.path = 'p/' + r.path; }
      export const label = (all) => all.forEach((r) => { r.data = {}; label(r.children ?? []); });
      export function spin(all) { all.sort(); spin(all); all.reverse(); spin(all); }
      export class Menu {
        build(all) { this.rename(all); }
        rename(all) { all[0].path = 'x'; }
        count(all) { return all.length; }
      }`,
    'main.ts': `import { provideRouter } from '@angular/router'; import { inject } from '@angular/core';
      import { guard, localize, Localizer, cloneDeep } from 'lib';
      import { prefix, label, spin, Menu } from './helpers';
      const { log } = console;
      const a = { path: 'a', canActivate: [guard] };
      const list = [a, { path: 'b', children: [{ path: 'c' }] }];
      ${code};
      provideRouter(list);`,
  });
  return box.json('scan', 'routes', '--root', root);
}

const certainPaths = (rows) =>
  rows
    .filter((row) => row.fullPath && !row.condition)
    .map((row) => row.fullPath)
    .join(' ');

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
  "function later() { const found = list.find(log); found.path = 'x'; }": '',
  "function later() { list[1].children.filter(log).forEach((r) => { r.path = 'x'; }); }": '/a /b',
  'log({ done: prefix(list) })': '',
  'localize(list)': '',
  'localize(list[1].children)': '/a /b',
  'list.forEach(localize)': '',
  '@log({ imports: [Localizer.forRoot(list)] }) class M {}': '',
  'new Localizer().init(list)': '',
  'class S { l = inject(Localizer); go() { this.l.init(list); } }': '',
  'class S { constructor(private l: Localizer) { this.l.init([a]); } }': '/b /b/c',
  'new Menu().build(list)': '/b /b/c',
  'class S { go(menu) { menu.build(list[1].children); } }': '/a /b',
  'new Menu().count(list); cloneDeep(list); localize(a.path, a.canActivate); JSON.stringify(list)':
    '/a /b /b/c',
  "class S { go() { this.all[0].path = 'x'; } constructor() { this.all = list; } }": '/b /b/c',
  "class S { #all = list[1].children; go() { for (const r of this.#all) r.path = 'x'; } }": '/a /b',
  "class S { all() { return list; } go() { const [first] = this.all(); first.path = 'x'; } }": '/b /b/c',
  'class S { get all() { return list; } go() { prefix(this.all); } }': '',
  "class S { all = list; own = [{}]; go() { this.own[0].path = 'x'; this.all = []; log(this.all); } }":
    '/a /b /b/c',
  "function all() { return list; } all()[0].path = 'x'": '/b /b/c',
  "const all = () => [...list]; function later() { all().forEach((r) => { r.path = 'x'; }); }": '',
  "function fresh(list) { return list; } const copy = () => [...list]; fresh([{}])[0].path = 'x'; copy().pop()":
    '/a /b /b/c',
  'list[1].children.splice(0, 1)': '/a /b',
  'const last = list[1].children.pop()': '/a /b',
  'list[1].children.length = 0': '/a /b',
  'label(list); spin(list); log(list); list.forEach((r) => log(r.path))': '/a /b /b/c',
  "list[0].data = {}; Object.assign(a, { title: 'A' }); list.push({ path: 'd' })": '/a /b /b/c /d',
  "list.forEach((r) => { const copy = { ...r }; copy.path = 'x'; }); [...list].pop()": '/a /b /b/c',
};

for (const [code, expected] of Object.entries(CERTAIN_AFTER)) {
  test(`only untouched routes are certain after ${code}`, async (t) => {
    assert.equal(certainPaths(await routesAfter(t, code)), expected);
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

/** What `other.ts` does to the list of `routes.ts`, and the paths that follow. `?` is unresolved. */
const AFTER_ANOTHER_FILE = {
  "list[0].path = 'x'": '? /b',
  "export function later() { for (const r of list) r.path += 'x'; }": '? ?',
  "byDefault[1].path = 'x'": '/a ?',
  "const [first] = list; first.path = 'x'": '? /b',
  "list.push({ path: 'c' })": '/a /b ?',
  "list[1].children.push({ path: 'c' })": '/a /b ?',
  'localize(list)': '? ?',
  "renamed[0].path = 'x'": '? /b',
  "all.list[1].path = 'x'": '/a ?',
  "export function later() { all.renamed.forEach((r) => { r.path = 'x'; }); }": '? ?',
  "give()[0].path = 'x'": '? /b',
  'export function later() { localize(all.give()); }': '? ?',
  "export class S { own = renamed; go() { this.own[1].path = 'x'; } }": '/a ?',
  "all.unrelated[0].path = 'x'; all.copy().pop()": '/a /b',
  'export const paths = list.map((r) => r.path); console.log(list); localize(namesake)': '/a /b',
};

test('a change by another file leaves unresolved what it touches', async (t) => {
  const box = sandbox(t);
  const pathsWith = async (other, beforeMount = '') => {
    const root = project(box, {
      'routes.ts': "export const list = [{ path: 'a' }, { path: 'b', children: [] }]; export default list;",
      'index.ts': `export * from './routes'; export { list as renamed } from './routes';
        import { list as own } from './routes'; export function give() { return own; }
        export const copy = () => [...own], unrelated = [{ path: 'u' }];`,
      'namesake.ts': "export const list = [{ path: 'n' }];",
      'other.ts': `import { list, renamed, give } from './index'; import * as all from './index';
        import byDefault from './routes'; import { localize } from 'lib';
        import { list as namesake } from './namesake'; ${other};`,
      'main.ts': `import { provideRouter } from '@angular/router'; import { list } from './routes';
        ${beforeMount}; provideRouter(list);`,
    });
    return (await box.json('scan', 'routes', '--root', root)).map((row) => row.fullPath ?? '?').join(' ');
  };
  for (const [code, expected] of Object.entries(AFTER_ANOTHER_FILE)) {
    assert.equal(await pathsWith(code), expected, code);
  }
  const own = "list[1].children.push({ path: 'c' }); ['d'].forEach((path) => list.push({ path }))";
  assert.equal(await pathsWith('', own), '/a /b /b/c /d');
});

/** Ways for `list` to get to code that changes it, and the paths that stay certain. `other.ts` follows the `|`. */
const AFTER_ESCAPE = {
  "export class S { all = list; } | service.all[0].path = 'x'": '/b /b/c',
  "class S { static all = list; } S.all[1].children[0].path = 'x'": '/a /b',
  "const box = { all: list }; box.all[0].path = 'x'": '/b /b/c',
  "export const app = { all: list } | import { app } from './main'; app.all[0].path = 'x'": '/b /b/c',
  "const box = { all: list, go() { this.all[0].path = 'x'; } }": '/b /b/c',
  "service.all = list | class S { go() { this.all[0].path = 'x'; } }": '/b /b/c',
  "class S { all() { return [...list]; } } | const { children } = inject(S).all()[1]; children[0].path = 'x'":
    '/a /b',
  "import { S } from './other'; new S(list) | export class S { constructor(private all) {} go() { this.all[0].path = 'x'; } }":
    '/b /b/c',
  "import T from './other'; new T(list) | class S { constructor(all) { all[0].path = 'x'; } } export default class T extends S {}":
    '/b /b/c',
  "export class S { all = list; } | import { S } from './main'; class T extends S { go() { this.all[0].path = 'x'; } }":
    '/b /b/c',
  "menu.keep(list) | class M { keep(all) { this.own.push(...all); } go() { for (const r of this.own) r.path = 'x'; } }":
    '',
  "menu.all = list | class M { set all(given) { given[0].path = 'x'; } }": '/b /b/c',
  "class S { all = list; } | class T { first = s.all[0]; } t.first.path = 'x'": '/b /b/c',
  "class S { all = list; } | import { localize } from 'lib'; localize(s.all)": '',
  "import { localize } from 'lib'; localize({ routes: list[1].children })": '/a /b',
  'class S { all = list; } | s.all[1].children.pop()': '/a /b',
  "class S { all = list; } | s.all.reverse(); s.all[0].path = 'x'": '',
  "class S { all = list; } | Object.assign(s.all[0], { path: 'x' }); Reflect.set(s.all[1], 'title', 'x')":
    '/b /b/c',
  "class S { all = signal(list); } | s.all()[0].path = 'x'": '/b /b/c',
  "s.all.next(list) | s.all.pipe(map((all) => all[0])).subscribe((r) => { r.path = 'x'; })": '/b /b/c',
  "const byName = new Map(); byName.set('a', list[0]); byName.get('a').path = 'x'": '/b /b/c',
  "use({ provide: ALL, useValue: list }) | inject(ALL)[0].path = 'x'": '/b /b/c',
  "use({ provide: ALL, useValue: list }) | class S { constructor(@Inject(ALL) all) { all[0].path = 'x'; } }":
    '/b /b/c',
  "export { list } | import('./main').then((m) => { m.list[0].path = 'x'; })": '/b /b/c',
  "export default list | import all from './main'; let r; r = all[0]; r.path = 'x'": '/b /b/c',
  "import { f as g } from './other'; g({ list }) | export const f = (it) => { it.list[0].path = 'x'; }":
    '/b /b/c',
  "import * as all from './other'; all.f({ list }) | export const f = (it) => { it.list[0].path = 'x'; }":
    '/b /b/c',
  "const f = (it) => it.length; f(list) | export const f = (all) => { all[0].path = 'x'; }": '/a /b /b/c',
  "new Map(list.map((r) => [r.path, r])).get('a').path = 'x'": '',
  "function* each(all) { yield all[0]; } for (const r of each(list)) r.path = 'x'": '/b /b/c',
  "new Promise((done) => done(list)).then((all) => { all[0].path = 'x'; })": '/b /b/c',
  "class S { constructor() { Object.assign(this, { all: list }); } } | s.all[0].path = 'x'": '/b /b/c',
  "const out = []; out.push.apply(out, list[1].children); out[0].path = 'x'": '/a /b',
  "const maker = () => (it) => { it.list[0].path = 'x'; }; maker()({ list })": '/b /b/c',
  "let r; [r] = list; r.path = 'x'": '/b /b/c',
  "list.some((r) => { r.path = 'x'; })": '',
  "function f(all) { setTimeout(() => { all[0].path = 'x'; }); } f(list)": '/b /b/c',
  "const same = (it) => it; same(list)[0].path = 'x'": '/b /b/c',
  "function each(visit) { visit(list[0]); } each((r) => { r.path = 'x'; })": '/b /b/c',
  "function fill(into) { into.push(list[0]); } const out = []; fill(out); out[0].path = 'x'": '/b /b/c',
  "const flat = (all) => all.flatMap((r) => [r, ...flat(r.children ?? [])]); flat(list[1].children)[0].path = 'x'":
    '/a /b',
  "class S { all = list; } | class T { all = []; go() { this.all[0].path = 'x'; this.all.pop(); } }":
    '/a /b /b/c',
  "class S { all = list; } | s.all.map((r) => ({ ...r })).forEach((r) => { r.path = 'x'; }); s.all.slice().pop()":
    '/a /b /b/c',
  "class S { all = list; } | s.all = []; s.other[0].path = 'x'; s.all[0].data.path = 'x'; s.all.map((r) => r.path)[i] = 'x'":
    '/a /b /b/c',
  "const menu = {}; menu.children = list | node.children[0].path = 'x'; const list = []; list[0].path = 'x'":
    '/a /b /b/c',
};

for (const [code, expected] of Object.entries(AFTER_ESCAPE)) {
  test(`only untouched routes are certain after ${code}`, async (t) => {
    const box = sandbox(t);
    const [own, other = ''] = code.split(' | ');
    const root = project(box, {
      'other.ts': other,
      'main.ts': `import { provideRouter } from '@angular/router';
        const list = [{ path: 'a' }, { path: 'b', children: [{ path: 'c' }] }]; ${own}; provideRouter(list);`,
    });
    assert.equal(certainPaths(await box.json('scan', 'routes', '--root', root)), expected);
  });
}

test('sorting a list adds nothing to the routes that are made from it', async (t) => {
  const rows = await routesAfter(
    t,
    "const ids = ['d']; class S { all = ids; } s.all.sort(); list.push({ path: 'e', children: ids.map((path) => ({ path })) })",
  );
  assert.deepEqual(
    rows.slice(3).map((row) => row.fullPath),
    ['/e', '/e/d'],
  );
});

test('a common member name links only the files that know its class', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    ...Object.fromEntries(Array.from({ length: 20 }, (_, it) => [`cart${it}.ts`, 'cart.items.pop()'])),
    'user.ts': "import { Menu } from './main'; inject(Menu).items[0].path = 'x'",
    'main.ts': `import { provideRouter } from '@angular/router'; const list = [{ path: 'a' }, { path: 'b' }];
      export class Menu { items = list; } provideRouter(list);`,
  });
  assert.equal(certainPaths(await box.json('scan', 'routes', '--root', root)), '/b');
});

test('a route that goes too far to follow is not certain', async (t) => {
  const steps = Array.from({ length: 5000 }, (_, index) => `const v${index + 1} = v${index};`);
  assert.equal(
    certainPaths(await routesAfter(t, `let v0; v0 = a; ${steps.join('')} v5000.path = 'x'`)),
    '/b /b/c',
  );
});

test('a write reaches the routes that are made from what it changes', async (t) => {
  const box = sandbox(t);
  for (const [write, mounted, expected] of [
    ["s.all[0].path = 'x'", 'list.map((r) => ({ ...r }))', '/b'],
    ["s.all[0].path = 'x'", "list.map(({ path }) => ({ path: 'p/' + path }))", '/p/b'],
    ["s.all[0].title = 'x'", "list.map(({ path }) => ({ path: 'p/' + path }))", '/p/a /p/b'],
    ['s.all.pop()', '[].concat(list)', ''],
    ['s.all[1] = {}', "[{ path: 'first' }, ...list]", ''],
    ["s.names.a = 'x'", '[{ path: names.a }, { path: names.b }]', '/b'],
  ]) {
    const root = project(box, {
      'other.ts': write,
      'main.ts': `import { provideRouter } from '@angular/router';
        const list = [{ path: 'a' }, { path: 'b' }], names = { a: 'a', b: 'b' };
        class S { all = list; names = names; } provideRouter(${mounted});`,
    });
    assert.equal(
      certainPaths(await box.json('scan', 'routes', '--root', root)),
      expected,
      `${write}; ${mounted}`,
    );
  }
});

test('a write through a member is named, on a route, a list and a list of guards', async (t) => {
  const rowsAfter = (write) => routesAfter(t, `class S { all = list; } ${write}`);
  for (const [write, index, key] of [
    ["s.all[0].path = 'x'", 0, 'path'],
    ['s.all[0].canActivate.pop()', 0, 'fields'],
    ['s.all.push(more)', 3, 'routes'],
  ]) {
    assert.deepEqual((await rowsAfter(write))[index].unresolved, { [key]: write });
  }
});

test('an answer names the calls that change routes at run time', async (t) => {
  const box = sandbox(t);
  const root = project(box, {
    'main.ts': `import { provideRouter, Router } from '@angular/router'; provideRouter([]);
      class S { constructor(private router: Router) { this.router.resetConfig(this.build()); }
        add(route) { this.router.config.unshift(route); this.router.config.find(f); this.config.push(1); } }`,
    'other.ts': `settings.resetConfig({}); settings.config[0].path = 'x';
      for (const r of inject(Router).config) r.children[0].path = 'x';
      route.routeConfig.title = 'x'; [...router.config].pop();`,
  });
  const [answer] = await box.json('scan', 'routes', '--url', '/a', '--root', root);
  assert.deepEqual(answer.changedAtRunTime, [
    { by: 'this.router.resetConfig(this.build())', file: 'main.ts', line: 2 },
    { by: 'this.router.config.unshift(route)', file: 'main.ts', line: 3 },
    { by: "r.children[0].path = 'x'", file: 'other.ts', line: 2 },
    { by: "route.routeConfig.title = 'x'", file: 'other.ts', line: 3 },
  ]);
});

/** Code that builds the list `L`. What the scan calls certain is checked against running it. */
const PROGRAMS = [
  "const L = [{ path: 'a', children: [{ path: 'b' }] }].map(({ path, ...rest }) => ({ path: 'x/' + path, ...rest }))",
  "let p = 'a'; const L = [{ path: p }]; p = 'b'",
  "const P = { a: 'x' }; const L = [{ path: P.a }]; P.a = 'y'",
  "const L = (() => { let p = 'a'; const r = [{ path: p }]; p = 'b'; r.push({ path: p }); return r; })()",
  "const L = [{ path: 'a' }]; const M = [...L]; L.push({ path: 'b' }); L.push({ path: 'c', children: M })",
  "const K = [{ path: 'k' }]; const L = [{ path: 'a', children: K }]; K.push({ path: 'b' })",
  "let K = [{ path: 'k' }]; const L = [{ path: 'a', children: K }]; K = [{ path: 'b' }]",
  "const all = () => [...K]; const K = []; K.push({ path: 'k' }); const L = all()",
  "const r = { path: 'a' }; const L = [{ ...r }]; r.path = 'b'",
  "const r = { path: 'a' }; const L = [r, { ...r }]; r.path = 'b'",
  "const L = [{ path: 'a' }, { path: 'b' }].filter((r) => r !== undefined && null !== r)",
  'const L = Object.keys({ b: 1, 2: 1, a: 1 }).map((path) => ({ path }))',
  "const L = []; for (const p of ['a', 'b']) { if (p === 'a') continue; L.push({ path: p }); }",
  "const L = []; ['a', 'b'].forEach((p) => { if (p === 'a') return; L.push({ path: p }); })",
  "const L = []; for (const p of ['a', 'b']) { L.push({ path: p + 1 }); L.push({ path: p + 2 }); }",
  "const f = (m) => { const r = [{ path: 'a' }]; if (!m) return r; r.push({ path: m }); return r; }; const L = [...f(''), ...f('b')]",
];

test('routes that code builds are those that running it gives, or are marked', async (t) => {
  const box = sandbox(t);
  const scanned = async (code) => {
    const root = project(box, {
      'main.ts': `import { provideRouter } from '@angular/router'; ${code}; provideRouter(L);`,
    });
    const rows = await box.json('scan', 'routes', '--root', root);
    return rows.map((row) => (row.fullPath ?? '') + (row.fullPath && !row.condition ? '' : '?'));
  };
  const paths = (routes = [], above = '') =>
    routes.flatMap(({ path, children }) => [`${above}/${path}`, ...paths(children, `${above}/${path}`)]);
  for (const code of PROGRAMS)
    assert.deepEqual(await scanned(code), paths(runInThisContext(`{ ${code}; L }`)), code);
  for (const [code, expected] of Object.entries({
    "const f = (all) => all.map((path) => ({ path })); const L = window.x ? f(['a']) : f(['b'])": '/a? /b?',
    "const L = []; for (const p of ['a', 'b']) { L.push({ path: p }); break; }": '/a? /b?',
    "function f() { const r = [{ path: 'a' }]; if (window.x) return r; r.push({ path: 'b' }); return r; } const L = f()":
      '/a /b?',
    "let i = 1; i++; const L = [{ path: 'v' + i }]": '?',
    'enum E { A } const L = Object.keys(E).map((path) => ({ path }))': '/0 /A',
  })) {
    assert.equal((await scanned(code)).join(' '), expected, code);
  }
});

test('each of many conditional assignments gives one route', async (t) => {
  const names = Array.from({ length: 40 }, (_, index) => `r${index}`);
  const steps = names.map((name) => `if (window.${name}) more = [...more, { path: '${name}' }]`);
  const rows = await routesAfter(t, `let more = []; ${steps.join(';')}; list.push(...more)`);
  assert.deepEqual(
    rows.slice(3).map((row) => row.condition),
    names.map((name) => `window.${name}`),
  );
});
