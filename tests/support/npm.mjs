// The npm package as a user has it, built from this checkout.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import { NODE, ORIEL, ROOT } from './paths.mjs';

export const TSC = join(ROOT, 'node_modules/.bin/tsc');
export const PLATFORM_PACKAGE = `oriel-devtools-${process.platform}-${process.arch}`;

/** The oldest Node on `PATH` that the package supports; the project's own is the newest. */
export function oldestNode() {
  const major = (node) => Number.parseInt(execFileSync(node, ['-p', 'process.versions.node']), 10);
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'node'));
  const supported = [NODE, ...onPath.filter(existsSync)].filter((node) => major(node) >= 20);
  return supported.sort((a, b) => major(a) - major(b))[0];
}

/**
 * Makes the sandbox an ES module project that has `oriel`, with the binary under test as its platform package,
 * and links to this repository's packages.
 */
export async function installOriel(box) {
  const installed = (...parts) => box.path('node_modules', ...parts);
  const built = await box.run([TSC, '--project', join(ROOT, 'npm'), '--outDir', installed('oriel/dist')]);
  assert.equal(built.code, 0, built.stdout);
  cpSync(join(ROOT, 'crates/angular-live/bundle/probe.js'), installed('oriel/dist/probe-bundle.js'));
  cpSync(join(ROOT, 'npm/package.json'), installed('oriel/package.json'));
  mkdirSync(installed(PLATFORM_PACKAGE, 'bin'), { recursive: true });
  symlinkSync(ORIEL, installed(PLATFORM_PACKAGE, 'bin/oriel'));
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !name.startsWith('.'))) {
    symlinkSync(join(ROOT, 'node_modules', name), installed(name));
  }
  writeFileSync(box.path('package.json'), '{ "type": "module" }');
}

/** The code of the block in `docs/PAGE` whose opening fence has `name` after its language. */
export function docsBlock(page, name) {
  const blocks = readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^```\w+ (\S+)\n(.*?)^```$/gms);
  const found = [...blocks].find(([, label]) => label === name);
  assert.ok(found, `docs/${page} has no block named ${name}`);
  return found[2];
}
