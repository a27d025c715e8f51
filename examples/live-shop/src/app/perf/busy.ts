import { HttpClient } from '@angular/common/http';
import { Component, inject, signal } from '@angular/core';
import { FormControl, FormGroup, ReactiveFormsModule } from '@angular/forms';
import { Router } from '@angular/router';
import { Tidy } from './leaks';
import { SumPipe } from './prices';

/** Each step is a second of a busy page. `Run` takes the number of steps in the field as fast as it can. */
@Component({
  selector: 'shop-busy',
  imports: [ReactiveFormsModule, SumPipe, Tidy],
  template: `
    <label>Steps <input #steps /></label>
    <button type="button" (click)="run(+steps.value, stepper)">Run</button>
    <button #stepper type="button" (click)="step()">Step</button>
    <form [formGroup]="form"><label>Note <input formControlName="note" /></label></form>
    <output id="done">{{ done() }} done</output>
    @for (row of rows(); track row) {
      <shop-tidy /> {{ [row, 1] | sum }}
    }
  `,
})
export class Busy {
  readonly #http = inject(HttpClient);
  readonly #router = inject(Router);
  readonly form = new FormGroup({ note: new FormControl('') });
  readonly rows = signal([0, 1, 2, 3, 4]);
  readonly done = signal(0);

  async run(steps: number, stepper: HTMLElement): Promise<void> {
    for (let step = 0; step < steps; step++) {
      stepper.click();
      await this.#router.navigate([], { queryParams: { step }, skipLocationChange: true });
      await new Promise((complete) => this.#http.get(`/api/${step}`).subscribe({ error: complete }));
      await new Promise((resume) => setTimeout(resume));
    }
    this.done.update((done) => done + steps);
  }

  step(): void {
    const [first = 0, ...rest] = this.rows();
    this.rows.set([...rest, first + 5]);
    this.form.controls.note.setValue(`Note ${first}`);
    console.info('Step', first);
    throw new Error(`Step ${first} failed`);
  }
}
