// How a benchmark states its figures.

export const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.ceil(q * values.length) - 1];
export const median = (values) => quantile(values, 0.5);

export const figure = (value, unit = '') =>
  Number.isFinite(value) ? `${Number(value.toPrecision(3))}${unit}` : 'not measured';

/** Prints rows of text, the first column to the left and the others to the right. */
export function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows) {
    console.log(row.map((cell, i) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]))).join('   '));
  }
  console.log();
}

/**
 * Prints each `{ name, value, unit, atMost | atLeast }` against its target. A miss fails the benchmark, and a
 * figure that could not be measured is a miss.
 */
export function printTargets(targets) {
  const met = ({ value, atMost = Infinity, atLeast = -Infinity }) =>
    Number.isFinite(value) && value <= atMost && value >= atLeast;
  printTable([
    ['', 'measured', 'target', ''],
    ...targets.map((target) => {
      const { name, value, unit = '', atMost, atLeast } = target;
      const bound = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
      return [name, figure(value, unit), bound + unit, met(target) ? 'met' : 'MISSED'];
    }),
  ]);
  const missed = targets.filter((target) => !met(target)).map(({ name }) => name);
  console.log(missed.length ? `Missed: ${missed.join('; ')}.` : 'Every target is met.');
  if (missed.length) process.exitCode = 1;
}
