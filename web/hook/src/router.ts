// The navigations of a render, with the time of their guards and resolvers.

import { nameOf, type Private, quietly } from '../../probe/src/core/safe.ts';
import { type Exchange, now, since } from './exchange.ts';

const [START, END, CANCEL, ERROR, RESOLVE_START, RESOLVE_END, GUARDS_START, GUARDS_END] = [
  0, 1, 2, 3, 5, 6, 7, 8,
];
const CANCEL_REASONS = [
  'redirected',
  'superseded',
  'no data from a resolver',
  'refused by a guard',
  'aborted',
];
const MAX_NAVIGATIONS = 30;

const configsIn = (route: Private): Private[] => [
  route.routeConfig ?? {},
  ...route.children.flatMap(configsIn),
];

export function watchRouter({ facts }: Exchange, router: Private): void {
  let navigation: Record<string, unknown> = {};
  let began = 0;
  let endPhase: (() => void) | undefined;
  const beginPhase = (phase: string, event: Private, namesOf: (config: Private) => string[]) => {
    const [at, names] = [now(), [...new Set(configsIn(event.state.root).flatMap(namesOf))]];
    endPhase = () => {
      if (names.length) navigation[phase] = { names, ms: since(at) };
      endPhase = undefined;
    };
  };
  const note = (event: Private) => {
    switch (event.type) {
      case START:
        [navigation, began] = [{ url: event.url, outcome: 'pending' }, now()];
        if (facts.navigations.length < MAX_NAVIGATIONS) facts.navigations.push(navigation);
        return;
      case GUARDS_START:
        return beginPhase('guards', event, ({ canActivate = [], canActivateChild = [] }) =>
          [...canActivate, ...canActivateChild].map(nameOf),
        );
      case RESOLVE_START:
        return beginPhase('resolvers', event, ({ resolve = {} }) => Object.keys(resolve));
      case GUARDS_END:
      case RESOLVE_END:
        return endPhase?.();
      case END:
      case CANCEL:
      case ERROR:
        endPhase?.();
        navigation.outcome = [undefined, 'done', CANCEL_REASONS[event.code] ?? 'cancelled', 'failed'][
          event.type
        ];
        navigation.ms = since(began);
    }
  };
  router.events.subscribe((event: unknown) => quietly(() => note(event)));
}
