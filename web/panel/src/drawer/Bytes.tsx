import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted } from '../format.ts';
import { save } from '../state/actions.ts';
import { post } from '../state/api.ts';
import type { Call } from '../state/call.ts';
import { useLoaded } from '../state/load.ts';
import { Button } from '../ui/Button.tsx';
import { hasOutcome } from '../ui/marks.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { LongText } from '../ui/Text.tsx';

const HEX_PAGE = 4096;

export function Bytes({ call }: { call: Call }): JSX.Element {
  const [isHex, setHex] = useState(false);
  const { requestFrame, responseFrame } = call;
  return (
    <>
      <div class="tab-tools">
        <Button pressed={isHex} onClick={() => setHex(!isHex)}>
          Hex
        </Button>
      </div>
      <div class="tab-body sides">
        <Frame
          title={hasOutcome(call) ? 'Request' : 'Message'}
          call={call}
          frame={requestFrame}
          isHex={isHex}
        />
        {responseFrame !== null && <Frame title="Response" call={call} frame={responseFrame} isHex={isHex} />}
      </div>
    </>
  );
}

function Frame({
  title,
  call,
  frame,
  isHex,
}: {
  title: string;
  call: Call;
  frame: number;
  isHex: boolean;
}): JSX.Element {
  const body = { session: call.session, frame, reveal: call.isRevealed };
  const { value, error } = useLoaded(JSON.stringify(body), {
    async load(signal) {
      const response = await post('frame', body, signal);
      return {
        bytes: new Uint8Array(await response.arrayBuffer()),
        changes: response.headers.get('oriel-changes'),
      };
    },
    isFinal: () => true,
  });
  const [hexBytes, setHexBytes] = useState(HEX_PAGE);
  const text = useMemo(() => new TextDecoder('utf-8', { ignoreBOM: true }).decode(value?.bytes), [value]);
  const facts =
    value && [`frame ${frame}`, counted(value.bytes.length, 'byte'), value.changes].filter(Boolean);
  return (
    <section class="side" aria-label={`${title} bytes`}>
      <header class="side-head">
        <h3>{title}</h3>
        <span class="muted clip">{facts?.join(' · ')}</span>
        <span class="spacer" />
        {value && (
          <Button
            icon="export"
            label="Save"
            onClick={() => save(value.bytes, `session-${call.session}-frame-${frame}`)}
          />
        )}
      </header>
      <Scroll look={isHex ? 'mono bytes hex' : 'mono bytes'}>
        {error}
        {value && (isHex ? hexDump(value.bytes.subarray(0, hexBytes)) : <LongText text={text} />)}
        {value && isHex && value.bytes.length > hexBytes && (
          <button type="button" class="link" onClick={() => setHexBytes(hexBytes + 4 * HEX_PAGE)}>
            {counted(value.bytes.length - hexBytes, 'more byte')}
          </button>
        )}
      </Scroll>
    </section>
  );
}

function hexDump(bytes: Uint8Array): string {
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
  let dump = '';
  for (let offset = 0; offset < bytes.length; offset += 16) {
    const line = [...bytes.subarray(offset, offset + 16)];
    const letters = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : '·'));
    dump += `${hex(offset, 6)}  ${line
      .map((byte) => hex(byte, 2))
      .join(' ')
      .padEnd(47)}  ${letters.join('')}\n`;
  }
  return dump;
}
