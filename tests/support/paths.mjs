// Where the binary under test is, and what `cargo xtask setup` installs.

import { join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');
export const ORIEL = resolve(process.env.ORIEL_BIN ?? join(ROOT, 'target/debug/oriel'));
export const NODE = process.execPath;
export const PYTHON = join(ROOT, 'target/venv/tests/bin/python');
export const UVX = join(ROOT, 'target/venv/tests/bin/uvx');
/** Installed by `cargo xtask bench` only. */
export const MCPHAWK = join(ROOT, 'target/venv/bench/bin/mcphawk');

export const supportFile = (name) => join(import.meta.dirname, name);
export const packageMain = (name) => join(ROOT, 'node_modules', name, 'dist/index.js');

/** The official conformance suite: `legacy` stops at 2025-11-25, `modern` knows 2026-07-28. */
export const CONFORMANCE = {
  legacy: [NODE, packageMain('conformance-legacy')],
  modern: [NODE, packageMain('conformance-modern')],
};
