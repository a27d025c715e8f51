import type { JSX } from 'preact';
import type { JsonNode } from '../json/lazy.ts';
import { Tree } from '../json/Tree.tsx';
import type { Call } from '../state/call.ts';
import { Scroll } from '../ui/Scroll.tsx';
import { LongText } from '../ui/Text.tsx';

const MAX_PARAMETERS = 200;

export function Schema({ call: { definition, request, tool } }: { call: Call }): JSX.Element | null {
  if (!definition) return null;
  const parameters = definition.get('inputSchema', 'properties')?.children.slice(0, MAX_PARAMETERS) ?? [];
  const required = definition.get('inputSchema', 'required')?.children.map(({ text }) => text) ?? [];
  const isSent = ({ key = '' }: JsonNode): boolean => request?.get('params', 'arguments', key) !== undefined;
  return (
    <div class="tab-body sides">
      <section class="side" aria-label="Summary">
        <header class="side-head">
          <h3 class="clip">{definition.get('title')?.text ?? tool}</h3>
        </header>
        <Scroll look="prose">
          <p>
            <LongText text={definition.get('description')?.text ?? 'It has no description.'} />
          </p>
          <dl class="pairs">
            {parameters.map((parameter) => [
              <dt key="name">
                <code>{parameter.key}</code>
              </dt>,
              <dd key="about">
                <span class="tag">{parameter.get('type')?.text ?? 'any'}</span>
                {required.includes(String(parameter.key)) && (
                  <span class={isSent(parameter) ? 'tag' : 'tag failed'}>
                    {isSent(parameter) ? 'required' : 'required, not sent'}
                  </span>
                )}
                <LongText
                  text={parameter.get('description')?.text ?? parameter.get('enum')?.raw ?? ''}
                  limit={600}
                />
              </dd>,
            ])}
          </dl>
        </Scroll>
      </section>
      <Tree title="As listed" root={definition} />
    </div>
  );
}
