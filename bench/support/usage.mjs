import { readdirSync, readFileSync } from 'node:fs';

/** Over all threads: nanoseconds on a CPU, and the times that they were given one. */
export function usage(pids) {
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8').split(' ').map(Number),
    ),
  );
  const total = (column) => threads.reduce((sum, thread) => sum + thread[column], 0);
  if (!total(2)) throw new Error('this kernel keeps no scheduler statistics');
  return { ns: total(0), wakeUps: total(2) };
}
