import { Component, forwardRef, signal } from '@angular/core';
import { type ControlValueAccessor, NG_VALUE_ACCESSOR } from '@angular/forms';

/** A custom control that caps its value without telling the form, and cannot be disabled. */
@Component({
  selector: 'shop-stars',
  providers: [{ provide: NG_VALUE_ACCESSOR, useExisting: forwardRef(() => Stars), multi: true }],
  template: '<button type="button" (click)="more()">{{ value() }} stars</button>',
})
export class Stars implements ControlValueAccessor {
  readonly value = signal(0);
  #tell = (_: number) => {};

  more(): void {
    this.value.update((it) => it + 1);
    this.#tell(this.value());
  }

  writeValue(value: number): void {
    this.value.set(Math.min(value, 5));
  }

  registerOnChange(tell: (value: number) => void): void {
    this.#tell = tell;
  }

  registerOnTouched(): void {}
}
