import { Injectable, inject } from '@angular/core';
import { type CanActivateFn, type CanMatchFn, type ResolveFn, Router } from '@angular/router';
import { defer, NEVER, of } from 'rxjs';

@Injectable({ providedIn: 'root' })
export class Clerk {
  isSignedIn = false;
  subscriptions = 0;
  events = 0;
  bounces = 0;
}

export const isOpen: CanActivateFn = () => {
  const clerk = inject(Clerk);
  return defer(() => of(++clerk.subscriptions > 0));
};

export const needsClerk: CanActivateFn = async (_, { url }) =>
  inject(Clerk).isSignedIn || inject(Router).createUrlTree(['/desk/login'], { queryParams: { next: url } });

export const inBeta: CanMatchFn = () =>
  inject(Router).getCurrentNavigation()?.extractedUrl.queryParams.beta === 'on';

export const sendsAway: CanActivateFn = () => {
  void inject(Router).navigateByUrl('/desk/help');
  return false;
};

export const bounces: CanActivateFn = (_, { url }) =>
  ++inject(Clerk).bounces > 5 || inject(Router).parseUrl(url === '/desk/ping' ? '/desk/pong' : '/desk/ping');

@Injectable({ providedIn: 'root' })
export class Lock {
  readonly #isOpen = false;

  canActivate(): boolean {
    return this.#isOpen;
  }
}

export const loadOrder: ResolveFn<object> = async ({ params }) => {
  await fetch(`/api/orders/${params.id}`);
  return { number: params.id };
};

export const neverLoads: ResolveFn<never> = () => NEVER;
