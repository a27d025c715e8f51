// Every track's entries for the timeline.

import { firstOf, lastPosition, track, tracks } from '../core/log.ts';
import { question } from '../core/questions.ts';
import { quietly } from '../core/safe.ts';
import { inputs } from './timeline/inputs.ts';

track('input', inputs, ({ what }) => ({ what }));

question('timeline', () => {
  const dropped: Record<string, number> = {};
  const events = tracks.flatMap(({ kind, log, tell }) => {
    if (log.dropped) dropped[kind] = (dropped[kind] ?? 0) + log.dropped;
    return log.entries.flatMap((entry) => {
      const moment = quietly(() => tell(entry as never));
      // Within one millisecond, what began first was logged first.
      const order = (moment?.time ? firstOf(entry) : entry).position;
      return moment
        ? { kind, ...moment, time: moment.time ?? entry.time, order, position: entry.position }
        : [];
    });
  });
  return { events, dropped, position: lastPosition() };
});
