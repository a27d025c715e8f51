import assert from 'node:assert/strict';
import { test } from 'node:test';
import { project } from './support/angular.mjs';
import { sandbox } from './support/sandbox.mjs';

const ROUTE = "import { provideRouter } from '@angular/router'; provideRouter([{ path: 'a' }]);";

/** Whether the file is `read` or `refused`. The code is a start, a part to repeat, and an end. */
async function outcome(box, [start, part, end = ''], times) {
  const root = project(box, { 'main.ts': `${ROUTE}\n${start}${part.repeat(times)}${end}` });
  const { code, stdout, stderr } = await box.oriel(['scan', 'routes', '--root', root]);
  if (code === 0 && stderr.includes('nests too deeply')) return 'refused';
  return code === 0 && stdout.includes('/a') && stderr === '' ? 'read' : `${code} ${stderr}`;
}

const check = (title, expected, times, sources) =>
  test(title, async (t) => {
    const box = sandbox(t);
    for (const source of sources)
      assert.equal(await outcome(box, source, times), expected, source.join(' … '));
  });

check('closers in text hide no depth', 'refused', 300_000, [
  ['', '[")", '],
  ['', "['\\']', "],
  ['', '(/*)*/'],
  ['', '(//)\n'],
  ['', '[`]`, '],
  ['', '`}${'],
  ['', '[/]/, '],
  ['', '[/[/]]/, '],
  ['', '{ if (a) /}/; '],
  ['', '[a / [b / '],
  ['', '[a! / [b++ / '],
  ['', '[a.if(b) / [c.return / '],
  ['//\u2028', '('],
]);

check('nesting needs no brackets', 'refused', 300_000, [
  ...['a + ', '!', '- ', 'new ', 'typeof\n', 'typeof\u00a0', 't\\u0079peof\n', 'a => ', 'a = ', 'a: '].map(
    (it) => ['', it],
  ),
  ...['a ? b : ', 'a ? ";" : ', 'a ? @b\nclass {} : ', 'a ? class implements B, C {} : '].map((it) => [
    '',
    it,
  ]),
  ...['if (a)\n', 'if (a) b; else ', 'if (a) b, c\nelse ', 'for await (a of b)\n', 'do '].map((it) => [
    '',
    it,
  ]),
  ...['.b', '()', '!', '\nin b', ' as b'].map((it) => ['a', it]),
  ...['A<', 'A<B, ', 'A<() => B, ', 'keyof\n'].map((it) => ['let a: ', it]),
]);

check('what is just below the limit fits the stack', 'read', 49_000, [
  ['', 'new new ', 'a'],
  ['', '!!', 'a'],
  ['', 'a => ', 'a'],
  ['', '() => ', 'a'],
  ['', 'a + ', 'a'],
  ['', 'if (a) ', 'a'],
  ['a', '.b'],
  ['let a: ', 'keyof keyof ', 'A'],
]);

check('a long file is not a deep one', 'read', 60_000, [
  ['a = "', '([{<', '"'],
  ['a = `', '([{$<', '`'],
  ['/* ', '([{<', ' */'],
  ['', '// (\n'],
  ['a = /', '\\(<', '/'],
  ['', 'if (a) /[(]/.test(b);'],
  ['', '{}\n/[(]/.test(b);'],
  ['a = [', '(b) / 2, "/(", ', ']'],
  ['a = [', `\`\${b}(\`, `, ']'],
  ['a = {', 'b: c <= d ? 1 : 2, ', '}'],
  ['', 'a = b!\n'],
  ['', 'a(unique / b, of / c, is / d);\n'],
  ['', 'for (a of /[(]/.exec(b));'],
  ['', '@a class B {}\n'],
  ['interface A {', 'b?: C<D, E>[]\n', '}'],
]);

check('many pushes in one loop do not nest', 'read', 60_000, [
  ['const a = []; for (b of c) {', 'a.push(1);', '}'],
]);
