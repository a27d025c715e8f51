// Files as editors and shells save them give the clean file's result.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { jsonLines, sandbox } from './support/sandbox.mjs';

const EXPORT = readFileSync(join(import.meta.dirname, 'samples', 'export-1.jsonl'), 'utf8');
const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
const SAVERS = {
  notepad: (text) => Buffer.from(windows(text)),
  powershell: (text) => Buffer.from(windows(text), 'utf16le'),
};

function save(box, name, content) {
  const path = box.path(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

for (const [saver, saved] of Object.entries(SAVERS)) {
  test(`an export, a config and arguments from ${saver}`, async (t) => {
    const box = sandbox(t);
    const file = save(box, "é 100% #1 'a'.jsonl", saved(EXPORT));
    await box.text('import', file);
    const frames = (text) => jsonLines(text).filter(({ type }) => type === 'frame');
    assert.deepEqual(frames(await box.text('export', '--reveal')), frames(EXPORT));
    const [{ results }] = await box.json('diff', `${file}#1`, 1, '--reveal');
    assert.partialDeepStrictEqual(results, { different: 0, onlyLeft: 0, onlyRight: 0 });

    const args = saved('// é\n{ "filter": "tool:echo", "limit": 1.0, }\n');
    const fromFile = await box.text('call', 'list-calls', `@${save(box, 'args.json', args)}`);
    assert.deepEqual(
      JSON.parse(fromFile).calls.map(({ tool }) => tool),
      ['echo'],
    );
    assert.equal((await box.oriel(['call', 'list-calls', '-'], { input: args })).stdout, fromFile);

    save(box, 'oriel.config.json', saved('{\n  // é\n  "agént": {}\n}\n'));
    assert.match((await box.oriel(['call'])).stderr, /line 3: agént: unknown key/);
  });

  test(`an Angular project from ${saver}`, async (t) => {
    const box = sandbox(t);
    const component = (template) =>
      `import { Component } from '@angular/core';\n@Component({ ${template} })\nexport class A {}\n`;
    const files = {
      'package.json': '{ "dependencies": { "@angular/core": "21.0.0" } }',
      '.gitignore': 'old.ts\n',
      'old.ts': component("template: '<img>'"),
      'a #1.ts': component("templateUrl: './é 5%.html'"),
      'é 5%.html': '<p>\n😀é <img>\n',
      'b.ts': component('template: `\n\\u00e9\n😀 <img>`'),
    };
    for (const [name, text] of Object.entries(files)) save(box, name, saved(text));
    assert.deepEqual((await box.json('lint')).map((it) => `${it.file}:${it.line}:${it.column}`).sort(), [
      'b.ts:4:4',
      'é 5%.html:2:5',
    ]);
  });
}

test('a config that is not Unicode is refused', async (t) => {
  const box = sandbox(t);
  save(box, 'oriel.config.json', Buffer.from('{ "redaction": { "secretNames": ["señal"] } }', 'latin1'));
  assert.match((await box.oriel(['call'])).stderr, /oriel\.config\.json.*UTF-8/);
});

test('each session of joined exports can be named, and an empty HAR is not written', async (t) => {
  const box = sandbox(t);
  const other = EXPORT.replaceAll('"server":"', '"server":"other-');
  const file = save(box, 'both.jsonl', Buffer.concat([EXPORT, other].map(SAVERS.powershell)));
  const { stderr } = await box.oriel(['diff', file, file]);
  assert.deepEqual(stderr.match(/#\d+/g), ['#1', '#2', '#3', '#4']);
  const [{ left, right }] = await box.json('diff', `${file}#1`, `${file}#3`);
  assert.deepEqual([left.server, right.server], ['kitchen', 'other-kitchen']);

  await box.text('import', file);
  const refused = await box.oriel(['export', 'tool:missing', '--out', 'calls.har']);
  assert.deepEqual([refused.code, existsSync(box.path('calls.har'))], [2, false]);
  assert.match(refused.stderr, /no call matches/);
});

test('a generated chain that would overflow the stack is skipped and named', async (t) => {
  const box = sandbox(t);
  save(box, 'package.json', '{ "dependencies": { "@angular/core": "21.0.0" } }');
  for (const [index, link] of ['a ? b : ', 'a => ', 'A<'].entries())
    save(box, `${index}.ts`, `const x = ${link.repeat(1_000_000)}a;`);
  const { code, stderr } = await box.oriel(['lint']);
  assert.deepEqual([code, stderr.match(/nests too deeply/g)?.length], [1, 3], stderr);
});
