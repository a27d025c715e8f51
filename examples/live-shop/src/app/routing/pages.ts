import { Location } from '@angular/common';
import { Component, inject } from '@angular/core';
import { ActivatedRoute, Router, RouterLink, RouterLinkActive, RouterOutlet } from '@angular/router';
import { Clerk, isOpen } from './guards';

@Component({
  selector: 'shop-desk',
  standalone: true,
  imports: [RouterLink, RouterLinkActive, RouterOutlet],
  template: `
    <a routerLink="orders/7" routerLinkActive="here">Order 7</a>
    <button type="button" (click)="location.replaceState('/desk/elsewhere')">Rewrite</button>
    <router-outlet />
  `,
})
export class Desk {
  readonly clerk = inject(Clerk);
  readonly location = inject(Location);
  /** Menus often look for a guard in the configuration. */
  readonly findsItsGuard = inject(ActivatedRoute).routeConfig?.canActivateChild?.includes(isOpen);

  constructor() {
    inject(Router).events.subscribe(() => this.clerk.events++);
  }
}

@Component({ selector: 'shop-order-page', standalone: true, template: '<p>An order</p>' })
export class Order {
  constructor() {
    void fetch(`/api/orders/${inject(ActivatedRoute).snapshot.params.id}`);
  }
}

@Component({
  selector: 'shop-login',
  standalone: true,
  template: '<button type="button" (click)="enter()">Enter</button>',
})
export class Login {
  readonly #clerk = inject(Clerk);
  readonly #router = inject(Router);
  readonly #route = inject(ActivatedRoute);

  enter(): void {
    this.#clerk.isSignedIn = true;
    void this.#router.navigateByUrl(this.#route.snapshot.queryParams.next);
  }
}

@Component({ selector: 'shop-note', standalone: true, template: '<p>A note</p>' })
export class Note {}
