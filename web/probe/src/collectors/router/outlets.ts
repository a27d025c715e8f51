// Where routes meet the page: outlets and links.

import { hasDom } from '../../core/dom.ts';
import { has, type Private } from '../../core/safe.ts';
import { cut, describe } from '../../core/values.ts';
import { briefOf, findComponent, type Instance, instances, matching } from '../../core/views.ts';
import { activeFacts, referTo, routers } from './routes.ts';

/** Each outlet that a route or a template has asked for, parents first. */
export const outletsOf = ({ contexts }: Private, depth = 0): Private[] =>
  [...contexts].flatMap(([name, { outlet, route, children }]) => [
    {
      name,
      depth,
      isRendered: Boolean(outlet),
      snapshot: route?.snapshot,
      instance: outlet?.activated?.instance,
    },
    ...outletsOf(children, depth + 1),
  ]);

const routedSnapshots = (): Map<unknown, Private> =>
  new Map(
    routers
      .flatMap((router) => outletsOf(router.navigationTransitions.rootContexts))
      .map((it) => [it.instance, it.snapshot]),
  );

/** The full path of the route that put each component on the page. */
export const routedPaths = (): Map<unknown, string | undefined> =>
  new Map([...routedSnapshots()].map(([instance, it]) => [instance, it && referTo(it.routeConfig).route]));

function linksWith(text: string) {
  const all = instances();
  const markers = all.filter((it) => has(it.instance, 'routerLinkActiveOptions'));
  const textOf = ({ element }: Instance) => element.getAttribute('aria-label') ?? element.textContent.trim();
  return all
    .filter(
      (it) =>
        has(it.instance, 'routerLink', 'urlTree') && textOf(it).toLowerCase().includes(text.toLowerCase()),
    )
    .slice(0, 20)
    .map((link) => {
      const marker = markers.findLast((it) => it.element.contains(link.element))?.instance;
      return {
        text: cut(textOf(link), 100),
        href: link.element.getAttribute('href'),
        in: link.parent && briefOf(link.parent),
        routerLinkActive: marker
          ? {
              isActive: marker._isActive,
              classes: marker.classes,
              options: describe(marker.routerLinkActiveOptions),
              ariaCurrentWhenActive: marker.ariaCurrentWhenActive,
            }
          : null,
      };
    });
}

/** A component's route, or else the links with that text. */
export function routeOf(name: string) {
  const links = !hasDom || matching(name).length ? [] : linksWith(name);
  if (links.length) return { links };
  const { found, others } = findComponent(name);
  const routed = routedSnapshots();
  let at: Instance | undefined = found;
  while (at && !routed.get(at.instance)) at = at.parent;
  return { component: briefOf(found), others, active: at ? [activeFacts(routed.get(at.instance))] : [] };
}
