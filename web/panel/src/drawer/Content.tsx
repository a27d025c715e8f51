// Content blocks as a person would see them. Nothing here runs or loads: text stays text, links are not
// followed, and media comes only from the payload's own bytes, through elements that run no scripts.

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count, size } from '../format.ts';
import type { JsonNode } from '../json/lazy.ts';
import { Tree } from '../json/Tree.tsx';
import { copy } from '../state/actions.ts';
import type { Call } from '../state/call.ts';
import { Button } from '../ui/Button.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { LongText } from '../ui/Text.tsx';

const BLOCKS_PER_PAGE = 30;

interface Block {
  node: JsonNode;
  role?: string;
}

/** The blocks of a tool's result, a resource, a prompt, or a sampling exchange. */
export function blocksOf({ request, response }: Call): Block[] {
  const listed = (node: JsonNode | undefined): JsonNode[] =>
    node?.type === 'array' ? node.children : node?.type === 'object' ? [node] : [];
  const inMessage = (message: JsonNode): Block[] =>
    listed(message.get('content')).map((node) => ({ node, role: message.get('role')?.text }));
  const result = response?.get('result');
  const messages = [request?.get('params', 'messages'), result?.get('messages'), result].flatMap(listed);
  const contents = listed(result?.get('contents')).map((node) => ({ node }));
  // Other results use the name too: an elicitation's `content` is the form that was filled in.
  return [...messages.flatMap(inMessage).filter(({ node }) => isBlock(node)), ...contents];
}

const isBlock = (node: JsonNode): boolean => node.raw.includes('"type"');

export function Content({ call }: { call: Call }): JSX.Element {
  const [limit, setLimit] = useState(BLOCKS_PER_PAGE);
  const blocks = blocksOf(call);
  return (
    <Scroll look="tab-body blocks">
      {blocks.slice(0, limit).map((block, index) => (
        <BlockView key={index} {...block} />
      ))}
      {blocks.length > limit && (
        <Button
          onClick={() => setLimit(limit + BLOCKS_PER_PAGE)}
        >{`${count(blocks.length - limit)} more`}</Button>
      )}
    </Scroll>
  );
}

function BlockView({ node, role }: Block): JSX.Element {
  const body = node.get('resource') ?? node;
  const field = (name: string): string | undefined => body.get(name)?.text;
  const [text, data] = [body.get('text'), field('data') ?? field('blob')];
  const [type = 'resource', mimeType, uri] = [node.get('type')?.text, field('mimeType'), field('uri')];
  const facts = [role, mimeType, field('name'), data && size(Math.floor(data.length * 0.75))];
  const copied = text?.text ?? data ?? uri ?? node.raw;
  return (
    <article class="block">
      <header class="side-head">
        <h3 class="clip">{type.slice(0, 40).replace('_', ' ')}</h3>
        <span class="muted clip">{facts.filter(Boolean).join(' · ').slice(0, 300)}</span>
        <span class="spacer" />
        <Button icon="copy" label="Copy" onClick={() => copy('the content', copied)} />
      </header>
      {uri && (
        <pre class="muted">
          <LongText text={uri} limit={500} />
        </pre>
      )}
      {text?.container && <Tree title="JSON" root={text} />}
      {text && !text.container && (
        <pre>
          <LongText text={text.text} />
        </pre>
      )}
      {data !== undefined && <Media mimeType={mimeType ?? ''} data={data} />}
      {!text && data === undefined && (
        <pre>
          <LongText text={uri ? (field('description') ?? '') : node.raw} />
        </pre>
      )}
    </article>
  );
}

function Media({ mimeType, data }: { mimeType: string; data: string }): JSX.Element {
  const [isBroken, setBroken] = useState(false);
  const [essence, kind] = /^(image|audio)\/[\w.+-]+/i.exec(mimeType) ?? [];
  if (!kind) return <p class="muted">Binary data, which the panel does not draw.</p>;
  if (isBroken) return <p class="failed">{`This is not base64 of ${essence} that the browser can read.`}</p>;
  // Opened in a tab of its own, a `data:` URL has no origin; a `blob:` would have the panel's.
  const source = { src: `data:${essence};base64,${data}`, onError: () => setBroken(true) };
  if (kind.toLowerCase() === 'image') return <img alt="Content of the result" {...source} />;
  return <audio controls aria-label="Content of the result" {...source} />;
}
