// The panel's lazy JSON reader, against JSON.parse.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dice } from '../bench/support/workload.mjs';
import { isJson, parseLazily } from '../web/panel/src/json/lazy.ts';

const PIECES = ['a', '"', '\\', ']', '}', '{', ',', ':', ' ', '\n', 'é', '😀', '\u0000'];

function anyValue(random, depth) {
  const some = (make) => Array.from({ length: random.below(4) }, make);
  const text = () => `t${some(() => PIECES[random.below(PIECES.length)]).join('')}`;
  const scalars = [text, () => random.below(2000) / 8 - 99, () => null, () => true, () => 1e21];
  const containers = [
    () => some(() => anyValue(random, depth + 1)),
    () => Object.fromEntries(some(() => [text(), anyValue(random, depth + 1)])),
  ];
  const makers = depth === 0 ? containers : depth > 3 ? scalars : [...scalars, ...containers];
  return makers[random.below(makers.length)]();
}

function build(node) {
  if (!node.container) return node.type === 'string' ? node.text : JSON.parse(node.raw);
  if (node.container.startsWith('[')) return node.children.map(build);
  return Object.fromEntries(node.children.map((child) => [child.key, build(child)]));
}

test('reads what JSON.parse reads, also from inside a string', () => {
  for (let seed = 1; seed <= 2000; seed++) {
    const value = anyValue(dice(seed), 0);
    const json = JSON.stringify(value, null, seed % 3);
    assert.deepEqual(build(parseLazily(json)), value, json);
    assert.deepEqual(build(parseLazily(JSON.stringify(` ${json}\n`))), value, json);
  }
});

test('takes damaged text for JSON exactly when JSON.parse does', () => {
  const parses = (text) => {
    try {
      return JSON.parse(text) instanceof Object;
    } catch {
      return false;
    }
  };
  for (let seed = 1; seed <= 20_000; seed++) {
    const random = dice(seed);
    const json = JSON.stringify(anyValue(random, 0));
    const at = random.below(json.length + 1);
    const damaged =
      json.slice(0, at) + ['', '0', '[', ...PIECES][random.below(16)] + json.slice(at + random.below(2));
    assert.equal(isJson(damaged), parses(damaged), damaged);
  }
});

test('keeps long numbers, the order of keys and repeated keys', () => {
  const { children } = parseLazily('{"b":12345678901234567890,"1":1.0,"b":2}');
  assert.deepEqual(
    children.map(({ key, raw }) => `${key}=${raw}`),
    ['b=12345678901234567890', '1=1.0', 'b=2'],
  );
});

test('opens JSON in text that holds millions of escapes', () => {
  const inner = JSON.stringify({ log: 'a\n'.repeat(5_000_000) });
  assert.equal(parseLazily(JSON.stringify(inner)).get('log').text.length, 10_000_000);
});
