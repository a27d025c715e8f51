import { HttpClient } from '@angular/common/http';
import { Component, inject, signal } from '@angular/core';
import { FormControl, FormGroup, ReactiveFormsModule } from '@angular/forms';
import { Router } from '@angular/router';

/** One click leads to a form change, a request, an error and a navigation. Its icon button has no name. */
@Component({
  selector: 'shop-quick-order',
  imports: [ReactiveFormsModule],
  template: `
    <form [formGroup]="form">
      <label>Note <input formControlName="note" /></label>
      <label>Password <input type="password" formControlName="password" /></label>
      <input formControlName="coupon" />
    </form>
    <button type="button" id="icon" [attr.aria-label]="iconLabel()"></button>
    <button type="button" (click)="check()">Check</button>
    <button type="button" (click)="order()">Order</button>
  `,
})
export class Order {
  readonly #http = inject(HttpClient);
  readonly #router = inject(Router);
  readonly iconLabel = signal<string | null>(null);
  readonly form = new FormGroup({
    note: new FormControl(''),
    password: new FormControl(''),
    coupon: new FormControl(''),
  });

  check(): void {
    for (const _ of [1, 2]) this.#http.get('/main.js', { responseType: 'text' }).subscribe();
    throw new Error('The stock is unknown');
  }

  order(): void {
    this.form.controls.note.setValue('ordered');
    this.#http.post('/api/orders', {}).subscribe({
      error: () => {
        reportError(new Error('The order failed'));
        this.#router.navigateByUrl('/perf/board');
      },
    });
  }
}
