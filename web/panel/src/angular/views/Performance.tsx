import type { JSX } from 'preact';
import { count, counted, exactClock } from '../../format.ts';
import type { Loaded } from '../../state/load.ts';
import { route } from '../../state/route.ts';
import { Button } from '../../ui/Button.tsx';
import { Scroll } from '../../ui/Scroll.tsx';
import { Browse, type Column, fileOf, Table } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action } from '../parts/fields.tsx';
import { Answer, Detail, type Finding, Lint, Parts } from '../parts/frame.tsx';
import { meter } from '../parts/track.tsx';
import { download, useTool } from '../tools.ts';
import { Flame, type Frame, fine } from './Flame.tsx';
import { Loading } from './Loading.tsx';

interface Cycle {
  id: number;
  cause: string;
  time: number;
  ms: number;
  slow: boolean;
  checked?: number;
  changed?: number;
  omittedFrames?: number;
  tree?: Frame[];
}

interface Kind {
  name: string;
  at?: string;
  strategy?: string;
  checks: number;
  changed: number;
  selfMs: number;
}

interface Recording {
  recording: boolean;
  cycles: number;
  totalMs: number;
  slowCycles: number;
  recent: Cycle[];
  slowestCycles: Cycle[];
  slowestComponents: Kind[];
  note?: string;
}

const RECORD = 'record_change_detection';
const HOW = 'Press Record, then use the app. Until then only slow cycles are noted.';

/** Without the note that tells an agent how to start. */
function useRecording(limit: number): Loaded<Recording> {
  const loaded = useTool<Recording>('change_detection', { limit });
  return loaded.value?.cycles === 0 && !loaded.value.recording
    ? { value: { ...loaded.value, note: undefined } }
    : loaded;
}

export const Performance = (): JSX.Element => (
  <Parts
    title="Performance"
    parts={[
      [undefined, 'Cycles', Cycles],
      ['components', 'Components', Kinds],
      ['findings', 'Findings', Diagnosis],
      ['loading', 'Loading', Loading],
    ]}
  >
    <Switches />
  </Parts>
);

function Switches(): JSX.Element | null {
  const { value } = useRecording(1);
  if (!value) return null;
  const { recording, cycles, slowCycles, totalMs } = value;
  return (
    <>
      {recording && <span class="live" />}
      {(recording || cycles > 0) && (
        <span class="muted ng-sum">{`${counted(cycles, 'cycle')}, ${count(slowCycles)} slow, ${fine(totalMs)}`}</span>
      )}
      {cycles > 0 && (
        <>
          <Button
            icon="export"
            label="For Perfetto"
            onClick={() =>
              download('change_detection', { export: 'trace' }, 'trace', 'change-detection.json')
            }
          >
            Export
          </Button>
          <Action tool={RECORD} args={{ record: 'clear' }} icon="trash" look="" done="Cleared the recording">
            Clear
          </Action>
        </>
      )}
      <Action
        tool={RECORD}
        args={{ record: recording ? 'stop' : 'start' }}
        icon={recording ? 'pause' : 'record'}
        look={recording ? 'outlined' : 'primary'}
        done={recording ? 'Stopped recording' : 'Recording change detection'}
      >
        {recording ? 'Stop' : 'Record'}
      </Action>
    </>
  );
}

function Cycles(): JSX.Element {
  return <Answer of={useRecording(50)}>{(it) => <CycleList recording={it} />}</Answer>;
}

function CycleList({
  recording: { recent, slowestCycles, recording },
}: {
  recording: Recording;
}): JSX.Element {
  const cycles = [...new Map([...recent, ...slowestCycles].map((it) => [it.id, it])).values()].sort(
    (a, b) => b.id - a.id,
  );
  const slowest = cycles.toSorted((a, b) => b.ms - a.ms)[0];
  const shown = route.value.item ?? slowest?.id.toString();
  const columns: Column<Cycle>[] = [
    ['Cycle', 'w50 muted', ({ id }) => id],
    ['Time', 'w90 muted minor', ({ time }) => exactClock(time)],
    ['Cause', 'grow', ({ cause }) => cause],
    ['Checked', 'w70 figure minor', ({ checked }) => checked],
    ['Changed', 'w70 figure minor', ({ changed }) => changed],
    ['Took', 'w70 figure', ({ ms }) => fine(ms)],
    ['', 'ng-track', ({ ms, slow }) => meter(ms / (slowest?.ms ?? 0), slow)],
  ];
  return (
    <div class="ng-split ng-stacked">
      <div class="ng-main">
        <Table
          label="Cycles"
          rows={cycles}
          idOf={({ id }) => id}
          columns={columns}
          selected={shown}
          empty={recording ? 'Recording. Use the app, and its cycles show here.' : HOW}
        />
      </div>
      {shown && <OneCycle key={shown} id={Number(shown)} />}
    </div>
  );
}

function OneCycle({ id }: { id: number }): JSX.Element {
  const { value, error } = useTool<{ cycle: Cycle }>('change_detection', { cycle: id }, 'once');
  return (
    <section class="ng-detail" aria-label="Details">
      <header class="drawer-head">
        <h3>Cycle {id}</h3>
        <span class="muted clip">{route.value.item ? value?.cycle.cause : 'The slowest in the list'}</span>
      </header>
      <Scroll look="ng-sheet">
        <Answer of={{ value: value?.cycle, error }}>
          {({ cause, ms, tree = [], omittedFrames }) => {
            const selfMs = Math.max(
              0,
              tree.reduce((left, it) => left - it.ms, ms),
            );
            return (
              <>
                <Flame root={{ name: cause, kind: 'cycle', startMs: 0, ms, selfMs, children: tree }} />
                {tree.length === 0 && (
                  <p class="muted">A cycle has frames only if it was recorded, in a development build.</p>
                )}
                {omittedFrames ? (
                  <p class="muted">{`${counted(omittedFrames, 'shorter frame')} left out.`}</p>
                ) : null}
              </>
            );
          }}
        </Answer>
      </Scroll>
    </section>
  );
}

function Kinds(): JSX.Element {
  const columnsOf = (most = 0): Column<Kind>[] => [
    ['Component', 'grow', ({ name }) => <strong>{name}</strong>],
    ['Source', 'w160 muted minor', ({ at }) => fileOf(at)],
    ['Strategy', 'w70 muted minor', ({ strategy }) => strategy],
    ['Checks', 'w70 figure', ({ checks }) => count(checks)],
    ['Changed', 'w70 figure', ({ changed }) => count(changed)],
    ['Own time', 'w70 figure', ({ selfMs }) => fine(selfMs)],
    ['', 'ng-track', ({ selfMs }) => meter(selfMs / most)],
  ];
  return (
    <Answer of={useRecording(50)}>
      {({ slowestComponents }) => (
        <Browse
          label="The slowest components"
          rows={slowestComponents}
          idOf={({ name, at = '' }) => `${name} ${at}`}
          columns={columnsOf(slowestComponents[0]?.selfMs)}
          empty={HOW}
          detail={(it) => (
            <Detail title={it.name} at={it.at}>
              <Facts of={it} without={['name', 'at']} />
            </Detail>
          )}
        />
      )}
    </Answer>
  );
}

function Diagnosis(): JSX.Element {
  const { value, error } = useTool<{ cycles: number; findings: Finding[]; note?: string }>(
    'diagnose_change_detection',
    {
      limit: 50,
    },
  );
  return (
    <Lint of={{ value: value?.cycles === 0 ? Object.assign({}, value, { note: HOW }) : value, error }} />
  );
}
