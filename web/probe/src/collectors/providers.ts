// Injectors: what each provides, what a provider holds, and the way that a lookup takes.

import { isDevelopment } from '../core/boot.ts';
import { frameOf } from '../core/code.ts';
import { providingInjectors } from '../core/holders.ts';
import {
  allEnvironments,
  elementInjector,
  environmentInjector,
  environmentsFrom,
  type Injector,
  lookupPath,
  type Provider,
  servicesHeldBy,
  tokenIdOf,
  tokenName,
} from '../core/injectors.ts';
import { question } from '../core/questions.ts';
import { classOf, fieldsOf, isObject, nameOf, own, type Private } from '../core/safe.ts';
import { describeAt } from '../core/values.ts';
import { briefOf, findComponent, type Instance, instances, listed, matching } from '../core/views.ts';

interface Wanted {
  token?: string;
  tokenId?: string;
}

const MAX_ROWS = 200;

const isWanted = (candidate: unknown, { token, tokenId }: Wanted): boolean =>
  tokenId ? tokenIdOf(candidate) === tokenId : nameOf(candidate) === token?.replace(/^InjectionToken /, '');

const labelled = ({ name, id }: Injector): string => `${name} ${id}`;

const productionNote = (): string | undefined => (isDevelopment() ? undefined : '$tokenNames');

/** The injectors that a lookup asks, from the one named. */
function pathFrom(name: string): { path: Injector[]; component?: Instance } {
  const all = instances();
  const environments = allEnvironments(all);
  const environment = environments.find((it) => {
    const { id, name: its } = environmentInjector(it);
    return id === name || its.toLowerCase() === name.toLowerCase();
  });
  if (environment) return { path: environmentsFrom(environment).map(environmentInjector) };
  const component = /^e\d+$/.test(name)
    ? all.find((it) => lookupPath(it)[0]?.id === name)
    : matching(name, all).length && findComponent(name).found;
  if (component) return { path: lookupPath(component), component };
  throw new Error(`$noInjector\t${name}\t${listed(providingInjectors(all).map(labelled))}`);
}

const providerRow = ({ token, isCreated, isForView }: Provider) => ({
  name: nameOf(token),
  tokenId: tokenIdOf(token),
  created: isCreated,
  viewProvider: isForView || undefined,
});

/** Classes first: an app's own are among them, and most injection tokens are the framework's. */
function namesOf({ providers }: Injector): string[] {
  const own = providers.filter((it) => !it.isDirective).map((it) => it.token);
  return [
    ...own.filter((it) => typeof it === 'function'),
    ...own.filter((it) => typeof it !== 'function'),
  ].map(tokenName);
}

function overview() {
  const all = instances();
  const injectors = providingInjectors(all);
  const parents = new Map(
    allEnvironments(all)
      .map((it) => environmentsFrom(it).slice(0, 2).map(environmentInjector))
      .map(([it, parent]) => [it?.id, parent?.id]),
  );
  // Each row of a list has the same providers.
  const rows = new Map<string, { alike?: number; [fact: string]: unknown }>();
  for (const it of injectors) {
    const { id, name, kind } = it;
    const provides = namesOf(it).join(', ');
    const key = kind === 'element' ? `${name} ${provides}` : id;
    const first = rows.get(key);
    if (first) first.alike = (first.alike ?? 0) + 1;
    else rows.set(key, { id, name, kind, parent: parents.get(id), provides });
  }
  return { total: rows.size, injectors: [...rows.values()].slice(0, MAX_ROWS), note: productionNote() };
}

/** Ends a sentence that says that no injector has the token. */
function similarTo({ token }: Wanted): string {
  const names = providingInjectors().flatMap(namesOf);
  const similar = names.filter((it) => token && it.toLowerCase().includes(token.toLowerCase()));
  return similar.length ? ` Similar names: ${listed([...new Set(similar)], 10)}` : '';
}

/** Where a token is provided, and who holds each instance in a field. */
async function usesOf(wanted: Wanted, injectors: Injector[]) {
  const all = instances();
  const services = providingInjectors(all)
    .flatMap((it) => it.providers)
    .filter((it) => it.isCreated && !it.isDirective);
  const holders = [
    ...all.map((it) => ({ name: `${briefOf(it).name} ${briefOf(it).id}`, instance: it.instance })),
    ...services
      .filter((it) => isObject(it.value))
      .map((it) => ({ name: tokenName(it.token), instance: it.value as object })),
  ];
  const found = injectors.flatMap((injector) =>
    injector.providers.filter((it) => isWanted(it.token, wanted)).map((provider) => ({ injector, provider })),
  );
  const providedBy = [];
  for (const { injector, provider } of found.slice(0, 20)) {
    const { value, token, isCreated } = provider;
    const users =
      isCreated && isObject(value)
        ? holders.filter((it) => fieldsOf(it.instance).some(([, held]) => held === value))
        : [];
    providedBy.push({
      injector: labelled(injector),
      ...providerRow(provider),
      heldBy: listed([...new Set(users.map((it) => it.name))]) || undefined,
      $at: await frameOf(isCreated && isObject(value) ? classOf(value) : token),
    });
  }
  const note = found.length ? productionNote() : `$noProvider\t${similarTo(wanted)}`;
  return { total: found.length, providedBy, note };
}

question('providers', ({ injector, token, tokenId }) => {
  const { path, component } = injector ? pathFrom(injector) : { path: undefined, component: undefined };
  if (token || tokenId) return usesOf({ token, tokenId }, path ?? providingInjectors());
  if (!path?.[0]) return overview();
  return {
    injector: labelled(path[0]),
    component: component && briefOf(component),
    lookupPath: path.map(labelled),
    injects: component && servicesHeldBy(component, path),
    providers: path[0].providers.map(providerRow),
    note: productionNote(),
  };
});

question('providerValue', async ({ injector, path, depth = 2, limit, ...wanted }) => {
  const injectors = injector ? pathFrom(injector).path : providingInjectors();
  const found = injectors.flatMap((it) =>
    it.providers
      .filter((p) => isWanted(p.token, wanted))
      .map((provider) => ({ from: labelled(it), provider })),
  );
  const first = injector ? found[0] : (found.find((it) => it.provider.isCreated) ?? found[0]);
  const name = wanted.token ?? wanted.tokenId;
  if (!first) throw new Error(`$notProvided\t${name}\t${similarTo(wanted)}`);
  const { from, provider } = first;
  if (!provider.isCreated) throw new Error(`$notCreated\t${from}\t${name}`);
  return {
    name: nameOf(provider.token),
    injector: from,
    alsoIn: listed(found.filter((it) => it !== first).map((it) => it.from)) || undefined,
    path,
    value: describeAt(provider.value, { path, depth, limit }),
    $at: await frameOf(isObject(provider.value) ? classOf(provider.value) : undefined),
  };
});

/** An injector remembers each token that it was asked for, found or not. */
function knownToken(wanted: Wanted): Private {
  const asked = allEnvironments(instances()).flatMap((it) => [...it.records.keys()]);
  const provided = providingInjectors().flatMap((it) => it.providers.map(({ token }) => token));
  return [...provided, ...instances().map((it) => it.def.type), ...asked].find((it) => isWanted(it, wanted));
}

question('lookup', async ({ injector, ...wanted }) => {
  const { path } = pathFrom(injector);
  const token = knownToken(wanted);
  const providing = instances().filter(({ def }) => def.providersResolver);
  const scope = own(own(token, '\u0275prov'), 'providedIn');
  return {
    isKnown: token !== undefined,
    providedIn: typeof scope === 'string' ? scope : null,
    $at: await frameOf(token),
    path: path.map((it) => {
      const matches = it.providers.filter((provider) => isWanted(provider.token, wanted));
      return {
        injector: labelled(it),
        declaredBy: providing
          .filter(
            ({ hostView, tNode }) =>
              matches.some((p) => !p.isDirective) && elementInjector(hostView, tNode).id === it.id,
          )
          .map(briefOf),
        isElement: it.kind === 'element',
        isHost: Boolean(it.isHost),
        inProviders: matches.some((provider) => !provider.isForView),
        inViewProviders: matches.some((provider) => provider.isForView),
        isComponent: matches.some((provider) => provider.isDirective && own(provider.token, '\u0275cmp')),
      };
    }),
    elsewhere: providingInjectors()
      .filter(
        (it) => !path.some(({ id }) => id === it.id) && it.providers.some((p) => isWanted(p.token, wanted)),
      )
      .slice(0, 20)
      .map(labelled),
  };
});
