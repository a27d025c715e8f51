import { AsyncPipe } from '@angular/common';
import { Component, Pipe, signal } from '@angular/core';
import { BehaviorSubject, type Observable } from 'rxjs';

@Pipe({ name: 'sum' })
export class SumPipe {
  transform(prices: number[]): number {
    return prices.reduce((sum, price) => sum + price, 0);
  }
}

@Pipe({ name: 'cheap', pure: false })
export class CheapPipe {
  transform(prices: number[], most: number): number[] {
    return prices.filter((price) => price <= most);
  }
}

/** Each way in which a pipe goes wrong. */
@Component({
  selector: 'shop-prices',
  imports: [AsyncPipe, CheapPipe, SumPipe],
  template: `
    <button type="button" (click)="add()">Add</button>
    <p id="added">{{ added() }} added, {{ prices | sum }} in all, {{ (prices | cheap: 10).length }} cheap</p>
    <p>{{ rate | async }} {{ rate | async }} {{ freshRate() | async }}</p>
  `,
})
export class Prices {
  readonly prices = [7, 18];
  readonly added = signal(0);
  readonly rate = new BehaviorSubject(1);

  freshRate(): Observable<number> {
    return this.rate.asObservable();
  }

  add(): void {
    this.prices.push(30);
    this.added.update((added) => added + 1);
  }
}
