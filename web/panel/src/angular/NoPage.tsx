import type { JSX } from 'preact';
import { go, route } from '../state/route.ts';
import { Button } from '../ui/Button.tsx';
import { Snippet } from '../ui/Text.tsx';
import { Ask, Input } from './parts/fields.tsx';
import { act, isOn, offer, pages } from './tools.ts';

/** How to get a page: in full, or as a band above a source scan. */
export function NoPage({ isBrief }: { isBrief: boolean }): JSX.Element {
  const app = offer.value?.app;
  const hasClosed = route.value.page !== undefined && Boolean(pages.value?.length);
  return (
    <section class={isBrief ? 'ng-no-page' : 'welcome'} aria-label="No page">
      <div>
        <h2>{hasClosed ? 'That page has closed' : 'No page is open'}</h2>
        {hasClosed && (
          <p>
            <Button look="primary" onClick={() => go({ page: undefined, item: undefined })}>
              Show an open page
            </Button>
          </p>
        )}
        {!hasClosed && app && (
          <p>
            Open your app at{' '}
            <a class="ng-link" href={app} target="_blank" rel="noreferrer">
              {app}
            </a>
            , and it shows here.{isBrief && ' Until then, this is what its source says.'}
          </p>
        )}
        {!hasClosed && !app && (
          <>
            <p>
              {isBrief && 'Below is what the source says. '}To inspect the running app, start Oriel in front
              of its dev server, and open the app URL that it prints.
            </p>
            <Snippet text="oriel serve --app http://localhost:4200" />
            {isOn('open_page') && (
              <Ask
                button="Open in a new window"
                onAsk={({ url }) =>
                  act('open the page', 'Opened the page', 'open_page', { url, visible: true })
                }
              >
                <Input name="url" label="The app's URL" value="http://localhost:4200" isRequired />
              </Ask>
            )}
          </>
        )}
      </div>
    </section>
  );
}
