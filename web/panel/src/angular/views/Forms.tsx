import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { counted, exactClock } from '../../format.ts';
import { go, route } from '../../state/route.ts';
import { Button } from '../../ui/Button.tsx';
import { Scroll } from '../../ui/Scroll.tsx';
import { Select } from '../../ui/Select.tsx';
import { Empty, MASK } from '../../ui/Text.tsx';
import { Browse, type Column, Table } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Action, Find } from '../parts/fields.tsx';
import { Answer, Detail, Lint, Parts, Section, Status } from '../parts/frame.tsx';
import { At } from '../parts/links.tsx';
import { preview, Value } from '../parts/Value.tsx';
import { call, isOn, useTool } from '../tools.ts';

interface Form {
  id: string;
  kind: string;
  status: string;
  errorCount: number;
  at?: string;
  fields?: Field[];
  moreFields?: number;
}

interface Field {
  path: string;
  type?: string;
  status: string;
  value?: unknown;
  secret?: boolean;
  touched?: boolean;
  dirty?: boolean;
  errors?: unknown[];
}

interface Change {
  marker: number;
  form: string;
  path: string;
  type: string;
  origin: string;
  from?: unknown;
  to?: unknown;
  outcome?: string;
  at?: string;
}

export const Forms = (): JSX.Element => (
  <Parts
    title="Forms"
    parts={[
      [undefined, 'Fields', Chooser],
      ['changes', 'Changes', Changes],
      ['lint', 'Lint', FormLint],
    ]}
  />
);

const FormLint = (): JSX.Element => <Lint of={useTool('lint_forms', {})} />;
const labelOf = (path: string): string => path || '(the form)';

const FIELD_COLUMNS: Column<Field>[] = [
  ['Field', 'w160', ({ path }) => <strong>{labelOf(path)}</strong>],
  ['Status', 'w70', ({ status }) => <Status is={status} />],
  ['Value', 'grow', ({ value, secret }) => <code>{secret ? MASK : preview(value)}</code>],
  ['Errors', 'w160 failed', ({ errors }) => errors?.join(', ')],
  [
    'State',
    'w90 muted minor',
    ({ touched, dirty }) => [touched && 'touched', dirty && 'dirty'].filter(Boolean).join(', '),
  ],
];

/** `item` is a form's id, and after a slash a field's path. */
function Chooser(): JSX.Element {
  const loaded = useTool<{ forms: Form[] }>('inspect_forms', {});
  const [wanted, ...steps] = route.value.item?.split('/') ?? [];
  const forms = loaded.value?.forms ?? [];
  const form =
    forms.find(({ id }) => id === wanted) ??
    forms.find(({ id }) => wanted && id.includes(wanted)) ??
    forms[0];
  if (!form)
    return loaded.value ? (
      <Empty>No Angular form is rendered on this page.</Empty>
    ) : (
      <Answer of={loaded}>{() => null}</Answer>
    );
  const { id } = form;
  const run = (action: string): object => ({ form: id, action, confirm: true });
  return (
    <>
      <div class="ng-tools">
        <Select
          label="Form"
          value={id}
          options={forms.map((it) => [
            it.id,
            `${it.id} · ${it.errorCount ? counted(it.errorCount, 'error') : it.status}`,
          ])}
          onChange={(item) => go({ item })}
        />
        <Find label="Find a field" />
        <Action tool="run_form_action" args={run('touch-all')} done="Touched every field">
          Touch all
        </Action>
        <Action tool="run_form_action" args={run('reset')} done="Reset the form">
          Reset
        </Action>
        <Action tool="run_form_action" args={run('submit')} done="Asked the form to submit">
          Submit
        </Action>
      </div>
      <Fields key={id} form={form} path={steps.length ? steps.join('/') : undefined} />
    </>
  );
}

function Fields({ form, path }: { form: Form; path?: string }): JSX.Element {
  const [offset, setOffset] = useState(0);
  const loaded = useTool<{ forms: Form[] }>('inspect_forms', { form: form.id, includeValues: true, offset });
  const { fields = [], moreFields = 0 } = loaded.value?.forms.find(({ id }) => id === form.id) ?? {};
  const find = route.value.find?.toLowerCase() ?? '';
  return (
    <div class="ng-split">
      <div class="ng-main">
        <Answer of={loaded}>
          {() => (
            <Table
              label="Fields"
              rows={fields.filter((it) => it.path.toLowerCase().includes(find))}
              idOf={(it) => `${form.id}/${it.path}`}
              columns={FIELD_COLUMNS}
              empty="No field matches."
            />
          )}
        </Answer>
        {(moreFields > 0 || offset > 0) && (
          <div class="searching">
            <span>{`Fields ${offset + 1} to ${offset + fields.length} of ${offset + fields.length + moreFields}`}</span>
            {offset > 0 && <Button onClick={() => setOffset(0)}>First</Button>}
            {moreFields > 0 && <Button onClick={() => setOffset(offset + fields.length)}>Next</Button>}
          </div>
        )}
      </div>
      {path === undefined ? <Submit form={form} /> : <OneField key={path} form={form.id} path={path} />}
    </div>
  );
}

/** What the table beside it shows. */
const SUMMARY = ['id', 'form', 'at', 'touched', 'dirty', 'fieldCount', 'errorCount'];

function Submit({ form }: { form: Form }): JSX.Element {
  return (
    <section class="ng-detail" aria-label="Submitting">
      <header class="drawer-head">
        <h3 class="clip">{form.id}</h3>
        <At at={form.at} />
      </header>
      <Scroll look="ng-sheet">
        <Answer of={useTool<object>('explain_submit', { form: form.id })}>
          {(it) => <Facts of={it} without={SUMMARY} />}
        </Answer>
      </Scroll>
    </section>
  );
}

function OneField({ form, path }: { form: string; path: string }): JSX.Element {
  const loaded = useTool<Field & { at?: string }>('explain_field', { form, path });
  const write = (value: unknown): Promise<unknown> =>
    call('run_form_action', { action: 'set-value', form, path, value });
  const focus = (
    <Action
      tool="run_form_action"
      args={{ action: 'focus', form, path }}
      icon="eye"
      done="Focused in the app"
    >
      Focus in the app
    </Action>
  );
  return (
    <Detail title={labelOf(path)} at={loaded.value?.at} actions={focus} onClose={() => go({ item: form })}>
      <Answer of={loaded}>
        {(field) => (
          <>
            {'value' in field && (
              <Section title="Value">
                <Value
                  of={field.value}
                  writerOf={(inside) =>
                    isOn('run_form_action') && !inside.length && !field.secret ? write : undefined
                  }
                />
              </Section>
            )}
            <Section title="About">
              <Facts of={field} without={['form', 'path', 'value', 'at']} />
            </Section>
          </>
        )}
      </Answer>
    </Detail>
  );
}

const CHANGE_COLUMNS: Column<Change>[] = [
  ['Time', 'w90 muted minor', ({ marker }) => exactClock(marker / 1000)],
  ['Form', 'w160 muted minor', ({ form }) => form],
  ['Field', 'w160', ({ path }) => <strong>{labelOf(path)}</strong>],
  ['What', 'w70', ({ type }) => type],
  [
    'Change',
    'grow',
    ({ from, to, outcome }) => (
      <code>
        {outcome ??
          [from, to]
            .map((it) => preview(it))
            .filter(Boolean)
            .join(' → ')}
      </code>
    ),
  ],
  ['By', 'w70 muted', ({ origin }) => origin],
];

function Changes(): JSX.Element {
  return (
    <Answer of={useTool<{ events: Change[]; more?: number }>('list_form_changes', { limit: 200 })}>
      {({ events, more = 0 }) => (
        <Browse
          label="Changes"
          rows={events.toReversed()}
          total={events.length + more}
          idOf={({ marker }) => marker}
          columns={CHANGE_COLUMNS}
          empty="No form has changed yet."
          detail={(it) => (
            <Detail title={labelOf(it.path)} at={it.at}>
              <Facts
                of={{ ...it, value: { from: it.from, to: it.to } }}
                without={['marker', 'path', 'at', 'from', 'to']}
              />
            </Detail>
          )}
        />
      )}
    </Answer>
  );
}
