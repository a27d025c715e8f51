import { Component } from '@angular/core';
import { FormControl, FormGroup, ReactiveFormsModule, Validators } from '@angular/forms';

/** "I filled in everything, and the checkout form is still invalid." */
@Component({
  selector: 'shop-checkout',
  imports: [ReactiveFormsModule],
  template: `
    <form [formGroup]="form">
      <label>Name <input formControlName="name" /></label>
      <label>Company <input type="checkbox" formControlName="isCompany" /></label>
      @if (form.value.isCompany) {
        <label>VAT number <input formControlName="vat" /></label>
      }
      <button [disabled]="form.invalid">Pay</button>
    </form>
  `,
})
export class Checkout {
  readonly form = new FormGroup({
    name: new FormControl('', Validators.required),
    isCompany: new FormControl(false),
    vat: new FormControl('', Validators.required),
  });
}
