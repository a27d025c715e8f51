import type { JSX } from 'preact';
import { go } from '../state/route.ts';
import { twinUrl } from '../state/twin.ts';

/** What is typed here stays in this frame, where the page around it cannot read it. */
function take({ currentTarget }: { currentTarget: HTMLInputElement }): void {
  const [, link] = /#link=([\w-]{43})/.exec(currentTarget.value) ?? [];
  if (!link) return;
  currentTarget.value = '';
  go({ link }, 'replace');
}

/** For a frame whose storage is not that of the tab in which the person signed in. */
export function FramedSignIn(): JSX.Element {
  return (
    <p class="muted">
      Signed in already?{' '}
      {twinUrl && (
        <>
          <a href={`${twinUrl}#twin=share`} target="_blank" rel="noopener">
            Use that sign-in here
          </a>
          .{' '}
        </>
      )}
      <input
        class="paste-link"
        type="password"
        aria-label="Sign-in link"
        placeholder="Or paste a new link"
        onInput={take}
      />
    </p>
  );
}
