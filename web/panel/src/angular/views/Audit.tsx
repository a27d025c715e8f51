import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../format.ts';
import type { Route } from '../../state/route.ts';
import { Button } from '../../ui/Button.tsx';
import { Scroll } from '../../ui/Scroll.tsx';
import { wordsOf } from '../parts/Facts.tsx';
import { Answer, type Finding, Findings, Head, Section } from '../parts/frame.tsx';
import { To, viewRoute } from '../parts/links.tsx';
import { useTool } from '../tools.ts';

type Found = Finding & { area: string; more?: number };

interface Report {
  total: number;
  counts: Record<string, number>;
  findings: Found[];
  gaps: { area: string; why: string }[];
  baseline?: string;
  comparison?: { counts: Record<string, number>; fixed: Found[]; new: Found[] };
}

const VIEWS: Record<string, Route | undefined> = {
  errors: viewRoute('errors'),
  hydration: viewRoute('ssr'),
  router: viewRoute('routes'),
  forms: viewRoute('forms'),
  http: viewRoute('http'),
  'change-detection': viewRoute('performance'),
  vitals: viewRoute('performance', undefined, 'loading'),
};
const TILES: Record<string, string | undefined> = { error: 'Errors', warning: 'Warnings', info: 'Hints' };

/** An audit may stop the page for seconds, so it runs on opening and on request, and is not kept fresh. */
export function Audit(): JSX.Element {
  const [run, setRun] = useState<{ number: number; session?: string }>({ number: 0 });
  const start = (session?: string) => (): void => setRun({ number: run.number + 1, session });
  return (
    <>
      <Head title="Audit">
        <span class="actions">
          <Button icon="pin" label="Audit, and keep the result to compare with" onClick={start('before')}>
            Keep as baseline
          </Button>
          <Button icon="compare" label="Audit, and compare with the baseline" onClick={start('after')}>
            Compare
          </Button>
          <Button icon="again" look="outlined" onClick={start()}>
            Run again
          </Button>
        </span>
      </Head>
      <Run key={run.number} session={run.session} />
    </>
  );
}

function Run({ session }: { session?: string }): JSX.Element {
  const areaOf = ({ area, more }: Found): JSX.Element => {
    const route = VIEWS[area];
    return (
      <>
        {route ? <To route={route}>{area}</To> : <span class="muted">{area}</span>}
        {more && <span class="muted">{`and ${count(more)} more like it`}</span>}
      </>
    );
  };
  return (
    <Answer of={useTool<Report>('audit', { session, limit: 200 }, 'once')}>
      {({ total, counts, findings, gaps, baseline, comparison }) => (
        <Scroll look="ng-sheet">
          {baseline && <p class="muted">This is the baseline now. Change the app, then press Compare.</p>}
          <div class="tiles">
            {Object.entries({ ...counts, ...comparison?.counts }).map(([name, figure]) => (
              <p key={name} class="tile">
                <span class="muted">{TILES[name] ?? wordsOf(name)}</span>
                <strong class={name === 'error' && figure > 0 ? 'failed' : undefined}>{count(figure)}</strong>
              </p>
            ))}
          </div>
          {Object.entries({ Fixed: comparison?.fixed, New: comparison?.new }).map(
            ([title, all = []]) =>
              all.length > 0 && (
                <Section key={title} title={`${title} since the baseline`}>
                  <Findings all={all} more={areaOf} />
                </Section>
              ),
          )}
          <Section
            title={total > findings.length ? `${findings.length} of ${count(total)} findings` : 'Findings'}
          >
            <Findings all={findings} more={areaOf} />
          </Section>
          {gaps.length > 0 && (
            <Section title="Not looked at">
              <dl class="pairs ng-facts">
                {gaps.map(({ area, why }) => [<dt key="area">{area}</dt>, <dd key="why">{why}</dd>])}
              </dl>
            </Section>
          )}
        </Scroll>
      )}
    </Answer>
  );
}
