import { Component } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { FormArray, FormControl, FormGroup, FormsModule, ReactiveFormsModule } from '@angular/forms';
import { map, timer } from 'rxjs';

/** Forms that react to their own changes, and whose controls come and go. */
@Component({
  selector: 'shop-trip',
  imports: [FormsModule, ReactiveFormsModule],
  template: `
    <form [formGroup]="plan">
      <input aria-label="Town" formControlName="town" />
      <input aria-label="Land" formControlName="land" />
      <input aria-label="Seat" formControlName="seat" />
      <div formArrayName="stops">
        @for (stop of plan.controls.stops.controls; track $index) {
          <input class="stop" aria-label="Stop" [formControlName]="$index" />
        }
      </div>
      <button type="button" (click)="add()">Add stop</button>
      <button type="button" (click)="plan.controls.stops.removeAt(0)">Drop stop</button>
      <output>{{ status() }}</output>
    </form>
    <form #party="ngForm">
      @for (guest of guests; track guest) {
        <input aria-label="Guest" name="guest" [(ngModel)]="guest.name" />
      }
      @for (it of ['bus', 'train']; track it) {
        <input type="radio" aria-label="By" name="by" [value]="it" [(ngModel)]="by" />
      }
    </form>
  `,
})
export class Trip {
  readonly closed = { town: false, seat: false };
  readonly guests = [{ name: 'Ann' }, { name: 'Bob' }];
  by = 'bus';
  readonly plan = new FormGroup({
    town: new FormControl('Paris', () => (this.closed.town ? { closed: true } : null)),
    land: new FormControl('FR'),
    seat: new FormControl('1A', null, ({ value }) =>
      timer(20).pipe(
        map(() => {
          if (value === 'boom') throw new Error('the seat plan is down');
          return this.closed.seat ? { taken: true } : null;
        }),
      ),
    ),
    stops: new FormArray([new FormControl('Lyon'), new FormControl('Nice')]),
  });
  readonly status = toSignal(this.plan.statusChanges);

  constructor() {
    this.plan.controls.land.valueChanges.subscribe(() => this.plan.controls.town.setValue(''));
  }

  add(): void {
    this.plan.controls.stops.push(new FormControl('Pau'));
  }
}
