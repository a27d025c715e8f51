import { Component, EnvironmentInjector, effect, Injectable, inject, signal } from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import { RouterLink } from '@angular/router';
import { map, Subject } from 'rxjs';
import { spin } from './spin';

@Injectable({ providedIn: 'root' })
export class Feed {
  readonly prices = new Subject<number>();
  readonly currency = signal('EUR');

  constructor() {
    spin(40);
    this.prices.subscribe();
  }
}

/** Its subscriptions and its effect outlive it. */
@Component({
  selector: 'shop-ticker',
  imports: [RouterLink],
  template: '<a routerLink="../tidy">To tidy</a>',
})
export class Ticker {
  readonly feed = inject(Feed);
  price = 0;

  constructor() {
    this.feed.prices.pipe(map(Math.round)).subscribe((price) => this.show(price));
    effect(() => this.feed.currency(), { injector: inject(EnvironmentInjector) });
  }

  ngOnInit(): void {
    this.feed.prices.subscribe((first) => this.show(first));
  }

  show(price: number): void {
    this.price = price;
  }
}

/** A listener on the window keeps it. */
@Component({
  selector: 'shop-listening',
  imports: [RouterLink],
  template: '<a routerLink="../tidy">To tidy</a>',
})
export class Listening {
  width = 0;

  constructor() {
    const onResize = () => {
      this.width = innerWidth;
    };
    addEventListener('resize', onResize);
  }
}

/** Leaves nothing behind. */
@Component({
  selector: 'shop-tidy',
  imports: [RouterLink],
  template: '<a routerLink="../ticker">To ticker</a> <a routerLink="../listening">To listening</a>',
})
export class Tidy {
  readonly price = signal(0);

  constructor() {
    inject(Feed)
      .prices.pipe(takeUntilDestroyed())
      .subscribe((price) => this.price.set(price));
    effect(() => this.price());
  }
}
