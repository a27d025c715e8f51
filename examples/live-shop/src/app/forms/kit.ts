// Controls that are built as component libraries build theirs.

import { HttpClient } from '@angular/common/http';
import { Component, Directive, inject, input, type OnInit, signal } from '@angular/core';
import {
  type ControlValueAccessor,
  FormControl,
  FormGroup,
  NgControl,
  ReactiveFormsModule,
  Validators,
} from '@angular/forms';
import { Observable, Subject } from 'rxjs';

const state = new Subject();

@Directive()
class Control implements ControlValueAccessor {
  protected change = (_: unknown): void => {};

  constructor() {
    inject(NgControl).valueAccessor = this;
  }

  writeValue(): void {}
  registerOnTouched(): void {}
  registerOnChange(change: (value: unknown) => void): void {
    this.change = change;
  }
}

@Component({
  selector: 'kit-code',
  template: `
    @for (digit of digits; track $index) {
      <input aria-label="Digit" maxlength="1" (input)="enter($index, $any($event.target))" />
    }
  `,
})
class KitCode extends Control {
  readonly digits = ['', '', '', ''];
  readonly whole = signal('');

  enter(index: number, box: HTMLInputElement): void {
    this.digits[index] = box.value;
    this.whole.set(this.digits.join(''));
    this.change(this.whole());
    if (box.value) (box.nextElementSibling as HTMLElement | null)?.focus();
  }
}

@Component({ selector: 'kit-picker', template: '<input type="hidden" />' })
class KitPicker extends Control {
  readonly options = input<object[]>();
  readonly optionLabel = 'name';
  readonly optionValue = 'id';
}

/** It takes only what comes from keys. */
@Directive({
  selector: '[kitDate]',
  host: { '(keydown)': 'isKeyed = true', '(input)': 'change(isKeyed ? $any($event.target).value : null)' },
})
class KitDate extends Control {
  protected isKeyed = false;
}

@Component({ selector: 'kit-option', template: '' })
class KitOption extends Control {
  readonly value = input('');
}

@Component({ selector: 'kit-dialog', template: '' })
class KitDialog implements OnInit {
  readonly selected = new Observable((sink) => state.subscribe({ next: (it) => sink.next(it) }));

  ngOnInit(): void {
    this.selected.subscribe();
  }
}

@Component({
  selector: 'shop-kit',
  imports: [KitCode, KitDate, KitDialog, KitOption, KitPicker, ReactiveFormsModule],
  template: `
    <form [formGroup]="form">
      <kit-code [formControl]="form.controls.otp" />
      <kit-picker formControlName="city" [options]="cities" />
      <input formControlName="day" kitDate aria-label="Day" />
      <input formControlName="floor" aria-label="Floor" />
      <kit-option formControlName="size" value="S" />
      <kit-option formControlName="size" value="L" />
    </form>
    <button type="button" (click)="isOpen.set(!isOpen())">Toggle</button>
    <button type="button" (click)="ask('query { a }'); ask('query { a }'); ask('query { b }')">Ask</button>
    @if (isOpen()) {
      <kit-dialog />
    }
  `,
})
export class Kit {
  readonly http = inject(HttpClient);
  readonly isOpen = signal(false);
  readonly cities = [
    { id: 1, name: 'Rome' },
    { id: 2, name: 'Oslo' },
  ];
  readonly form = new FormGroup({
    otp: new FormControl(''),
    city: new FormControl<number | null>(null, Validators.required),
    day: new FormControl<string | null>(null),
    floor: new FormControl(''),
    size: new FormControl('L'),
  });

  ask(query: string): void {
    this.http.post('/graphql', { query }).subscribe();
  }
}
