import { Component, signal } from '@angular/core';
import {
  FormControl,
  FormGroup,
  FormRecord,
  FormsModule,
  ReactiveFormsModule,
  Validators,
} from '@angular/forms';
import { FormField, FormRoot, form, hidden } from '@angular/forms/signals';
import { NEVER } from 'rxjs';

@Component({
  selector: 'shop-misspelt',
  imports: [ReactiveFormsModule],
  template: '<div [formGroup]="form"><input aria-label="Note" formControlName="noet" /></div>',
})
export class Misspelt {
  readonly form = new FormGroup({ note: new FormControl('') });
}

/** Breaks every form rule, and has a form with more fields than an answer lists. */
@Component({
  selector: 'shop-faults',
  imports: [FormsModule, ReactiveFormsModule, FormField, FormRoot, Misspelt],
  template: `
    <form [formGroup]="careless" (ngSubmit)="careless.markAllAsTouched()">
      <input formControlName="unlabelled" placeholder="Anything" />
      <input aria-label="Silent" formControlName="silent" />
      <input aria-label="Unlinked" formControlName="unlinked" required aria-invalid="false" />
      <p class="error">This is needed</p>
      <input aria-label="Mail" type="email" formControlName="mail" />
      <input aria-label="Locked" formControlName="locked" [attr.disabled]="isLocked() || null" />
      <input aria-label="Drawn" formControlName="drawn" #drawn />
      <input aria-label="Late" formControlName="late" />
      <button type="button" (click)="drawn.value = 'by hand'; spoil()">Spoil</button>
      <button [disabled]="careless.invalid">Save</button>
    </form>
    <form [formGroup]="stuck" (ngSubmit)="spoil()">
      <textarea aria-label="Slow" formControlName="slow"></textarea>
    </form>
    <input aria-label="One way" name="oneWay" [ngModel]="'start'" />
    <form [formRoot]="idle"><input aria-label="Ghost" [formField]="idle.ghost" /></form>
    <div [formGroup]="survey"></div>
    <button type="button" (click)="isBroken.set(true)">Break</button>
    @if (isBroken()) {
      <shop-misspelt />
    }
  `,
})
export class Faults {
  readonly isLocked = signal(false);
  readonly isBroken = signal(false);
  readonly careless = new FormGroup({
    unlabelled: new FormControl(''),
    silent: new FormControl('', Validators.required),
    unlinked: new FormControl('', Validators.required),
    unbound: new FormControl('', Validators.required),
    mail: new FormControl(''),
    locked: new FormControl(''),
    drawn: new FormControl(''),
    late: new FormControl('too long'),
  });
  readonly stuck = new FormGroup({ slow: new FormControl('', null, () => NEVER) });
  readonly idle = form(signal({ ghost: '' }), (path) => hidden(path.ghost, () => true));
  readonly survey = new FormRecord(
    Object.fromEntries(
      Array.from({ length: 300 }, (_, at) => [`q${at}`, new FormControl(0, Validators.min(1))]),
    ),
  );

  spoil(): void {
    this.isLocked.set(true);
    this.careless.controls.late.addValidators(Validators.maxLength(3));
    this.careless.controls.mail.setErrors({ server: true });
  }
}
