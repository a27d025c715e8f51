import { Component, inject, signal } from '@angular/core';
import {
  type AbstractControl,
  NonNullableFormBuilder,
  ReactiveFormsModule,
  Validators,
} from '@angular/forms';
import { Stars } from './stars';

function notReserved({ value }: AbstractControl) {
  if (value !== 'admin') return null;
  return { reserved: { name: value } };
}

const knownCoupon = ({ value }: AbstractControl) =>
  new Promise<object | null>((done) => setTimeout(done, 100, value === 'OLD' ? { expired: true } : null));

@Component({
  selector: 'shop-order',
  imports: [ReactiveFormsModule, Stars],
  template: `
    <form [formGroup]="form" (ngSubmit)="send()">
      <label>Recipient <input id="recipient" formControlName="name" required aria-describedby="why" /></label>
      @if (form.controls.name.touched && form.controls.name.invalid) {
        <p id="why" class="error">Name a recipient</p>
      }
      <fieldset formGroupName="address">
        <label>Place <input formControlName="name" /></label>
        <label>Zip <input formControlName="zip" autocomplete="postal-code" /></label>
      </fieldset>
      <ng-container formArrayName="items">
        @for (item of form.controls.items.controls; track item) {
          <label [formGroupName]="$index">Quantity <input type="number" formControlName="qty" /></label>
        }
      </ng-container>
      <button type="button" (click)="form.controls.items.push(item())">Add item</button>
      <select aria-label="Speed" formControlName="days">
        <option [ngValue]="5">Standard</option>
        <option [ngValue]="1">Express</option>
      </select>
      <label><input type="radio" formControlName="pay" value="card" /> Card</label>
      <label><input type="radio" formControlName="pay" value="cash" /> Cash</label>
      <label><input type="checkbox" formControlName="isGift" /> Gift</label>
      <label>Coupon <input formControlName="coupon" /></label>
      <label>Safe word <input type="password" formControlName="word" autocomplete="off" /></label>
      <shop-stars formControlName="stars" role="group" aria-label="Stars" />
      <button type="button" (click)="useHome()">Home</button>
      <button>Order</button>
      <output>{{ sent() }}</output>
    </form>
  `,
})
export class Order {
  readonly #make = inject(NonNullableFormBuilder);
  readonly sent = signal('');
  readonly form = this.#make.group({
    address: this.#make.group({
      name: '',
      zip: [
        '',
        [
          Validators.minLength(2),
          // Five digits.
          Validators.pattern(/^\d{5}$/),
        ],
      ],
    }),
    name: ['', [Validators.required, notReserved]],
    items: this.#make.array([this.item()]),
    days: 5,
    pay: 'card',
    isGift: false,
    coupon: ['', [], knownCoupon],
    word: ['', [Validators.minLength(30), Validators.pattern(/\d/)]],
    apiKey: 'plain-words-key',
    channel: [{ value: 'web', disabled: true }],
    stars: 0,
  });

  constructor() {
    const { pay, channel } = this.form.controls;
    pay.valueChanges.subscribe((it) => channel.setValue(it === 'cash' ? 'till' : 'web'));
  }

  item() {
    return this.#make.group({ qty: [1, Validators.min(1)] });
  }

  useHome(): void {
    this.form.patchValue({ address: { zip: '10115' } }, { emitEvent: false });
  }

  send(): void {
    const { name } = this.form.controls;
    if (name.value === 'Crash') throw new Error('The order was lost');
    if (name.value === 'Nobody') name.setErrors({ unknown: 'No one lives there' });
    this.sent.set(`Sent to ${name.value}`);
  }
}
