import type { JSX } from 'preact';
import { duration } from '../../format.ts';
import { Scroll } from '../../ui/Scroll.tsx';
import { Facts, wordsOf } from '../parts/Facts.tsx';
import { Answer, type Finding, Findings, Section, Status } from '../parts/frame.tsx';
import { meter } from '../parts/track.tsx';
import { useTool } from '../tools.ts';

const VITALS = ['lcp', 'inp', 'cls', 'fcp', 'ttfb'] as const;

interface Vital {
  value: number | null;
  rating?: string;
  element?: string;
  unavailable?: string;
}

type Vitals = Record<(typeof VITALS)[number], Vital> & { findings: Finding[] };

function Tile({
  name,
  vital: { value, rating, element, unavailable },
}: {
  name: string;
  vital: Vital;
}): JSX.Element {
  return (
    <p class="tile">
      <span class="ng-line">
        <span class="muted">{name.toUpperCase()}</span>
        <Status is={rating} />
      </span>
      <strong>{value === null ? '–' : name === 'cls' ? value : duration(value)}</strong>
      <span class="muted">{unavailable ?? element ?? '\u00a0'}</span>
    </p>
  );
}

export function Loading(): JSX.Element {
  const vitals = useTool<Vitals>('web_vitals', {});
  return (
    <Scroll look="ng-sheet">
      <Answer of={vitals}>
        {(it) => (
          <>
            <div class="tiles">
              {VITALS.map((name) => (
                <Tile key={name} name={name} vital={it[name]} />
              ))}
            </div>
            {it.findings.length > 0 && <Findings all={it.findings} />}
          </>
        )}
      </Answer>
      <Answer of={useTool<{ marks: Record<string, number> }>('startup_timing', {})}>
        {({ marks, ...rest }) => (
          <>
            <Section title="Start-up">
              <div class="pairs ng-marks">
                {Object.entries(marks).map(([name, ms]) => [
                  <span key="name" class="muted">
                    {wordsOf(name)}
                  </span>,
                  <span key="time" class="figure">
                    {duration(ms)}
                  </span>,
                  <span key="bar" class="ng-track">
                    {meter(ms / Math.max(...Object.values(marks)))}
                  </span>,
                ])}
              </div>
            </Section>
            <Facts of={{ ...rest, ...vitals.value }} without={[...VITALS, 'findings']} />
          </>
        )}
      </Answer>
    </Scroll>
  );
}
