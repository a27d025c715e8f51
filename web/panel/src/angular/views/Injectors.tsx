import type { JSX } from 'preact';
import { go, route } from '../../state/route.ts';
import { type Column, Table } from '../parts/Browse.tsx';
import { Facts } from '../parts/Facts.tsx';
import { Ask, Find, Input } from '../parts/fields.tsx';
import { Answer, Detail, Head, Section } from '../parts/frame.tsx';
import { To } from '../parts/links.tsx';
import { Value } from '../parts/Value.tsx';
import { useTool } from '../tools.ts';

interface Injector {
  id: string;
  name: string;
  kind: string;
  parent?: string;
  provides: string;
  /** Further elements with this tag and these providers. */
  alike?: number;
}

interface Inspected {
  injector: string;
  lookupPath: string[];
  providers: { name: string; tokenId: string; created: boolean }[];
}

/** Each environment injector under its parent, and then those of elements. */
function nested(all: Injector[], parent?: string, depth = 0): (Injector & { depth: number })[] {
  const parentOf = (it: Injector): string | undefined => all.find(({ id }) => id === it.parent)?.id;
  const own = all.filter((it) => parentOf(it) === parent);
  const ordered = own.toSorted((a, b) => Number(a.kind === 'element') - Number(b.kind === 'element'));
  return ordered.flatMap((it) => [
    { ...it, depth },
    ...(it.kind === 'element' ? [] : nested(all, it.id, depth + 1)),
  ]);
}

const COLUMNS: Column<Injector & { depth: number }>[] = [
  [
    'Injector',
    'w240',
    ({ name, depth }) => (
      <strong class="ng-node" style={{ '--depth': depth }}>
        {name}
      </strong>
    ),
  ],
  ['Kind', 'w90 muted minor', ({ kind, alike }) => (alike ? `${alike + 1} elements` : kind)],
  ['Provides', 'grow muted', ({ provides }) => provides],
  ['Id', 'w50 muted', ({ id }) => id],
];

/** `item` is an injector or a component, and after a slash a token. */
export function Injectors(): JSX.Element {
  const loaded = useTool<{ total: number; injectors: Injector[] }>('inspect_providers', {});
  const { item = '', find = '' } = route.value;
  const [injector, ...token] = item.split('/');
  const { total = 0, injectors = [] } = loaded.value ?? {};
  const rows = nested(injectors).filter((it) =>
    `${it.name} ${it.provides}`.toLowerCase().includes(find.toLowerCase()),
  );
  return (
    <>
      <Head title="Injectors">
        {total > injectors.length && <span class="muted">{`The first ${injectors.length} of ${total}`}</span>}
      </Head>
      <div class="ng-tools">
        <Find label="Find an injector, or what it provides" />
      </div>
      <div class="ng-split">
        <div class="ng-main">
          <Answer of={loaded}>
            {() => (
              <Table
                label="Injectors"
                rows={rows}
                idOf={({ id }) => id}
                columns={COLUMNS}
                selected={injector}
                empty="Nothing matches."
              />
            )}
          </Answer>
        </div>
        {injector && <Chosen key={item} injector={injector} token={token.join('/')} />}
      </div>
    </>
  );
}

function Chosen({ injector, token }: { injector: string; token: string }): JSX.Element {
  const loaded = useTool<Inspected>('inspect_providers', { injector });
  const lookUp = (
    <Ask button="Look up" onAsk={({ name }) => go({ item: `${injector}/${name}` })}>
      <Input name="name" label="What would inject(…) give here?" isRequired />
    </Ask>
  );
  return (
    <Detail title={loaded.value?.injector ?? injector} actions={lookUp}>
      {token && <Token injector={injector} token={token} />}
      <Answer of={loaded}>
        {({ lookupPath, providers }) => (
          <>
            <Section title="Lookup path">
              <p class="ng-line">
                {lookupPath.map((it, index) => [
                  index > 0 && '→',
                  <To key={it} route={{ item: it.split(' ').at(-1) }}>
                    {it}
                  </To>,
                ])}
              </p>
            </Section>
            <Section title="Providers">
              {providers.map(({ name, tokenId, created }) => (
                <p key={tokenId} class="ng-line">
                  <To route={{ item: `${injector}/${tokenId}` }}>{name}</To>
                  {!created && <span class="muted">not created yet</span>}
                </p>
              ))}
            </Section>
          </>
        )}
      </Answer>
    </Detail>
  );
}

function Token({ injector, token }: { injector: string; token: string }): JSX.Element {
  const args = { injector, [/^t\d+$/.test(token) ? 'tokenId' : 'token']: token };
  const { value: held } = useTool<{ name: string; value: unknown }>('read_provider_value', args);
  const lookup = useTool<{ outcome: string }>('explain_injection', args, 'once');
  return (
    <>
      {held && (
        <Section title={held.name}>
          <Value of={held.value} read={{ tool: 'read_provider_value', args }} />
        </Section>
      )}
      <Section title={`inject(${held?.name ?? token})`}>
        <Answer of={lookup}>{({ outcome, ...rest }) => <Facts of={{ result: outcome, ...rest }} />}</Answer>
      </Section>
    </>
  );
}
