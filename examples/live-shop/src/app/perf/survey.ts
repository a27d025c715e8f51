import { Component, signal } from '@angular/core';
import { FormArray, FormControl, FormGroup, ReactiveFormsModule, Validators } from '@angular/forms';
import { applyEach, FormField, form, required } from '@angular/forms/signals';

/** `?size=100` gives each form that many fields, of which a quarter are invalid. */
const rows = () =>
  Array.from({ length: Number(new URLSearchParams(location.search).get('size') ?? 100) / 2 }, (_, row) => ({
    name: row % 2 ? `Guest ${row}` : '',
    city: 'Ghent',
  }));

@Component({
  selector: 'shop-survey',
  imports: [FormField, ReactiveFormsModule],
  template: `
    <form [formGroup]="reactive">
      <div formArrayName="rows">
        @for (row of reactive.controls.rows.controls; track row) {
          <p [formGroupName]="$index">
            <label>Name <input formControlName="name" /></label>
            <label>City <input formControlName="city" /></label>
          </p>
        }
      </div>
      <button>Send</button>
    </form>
    <form>
      @for (row of signals.rows; track row) {
        <p>
          <label>Name <input [formField]="row.name" /></label>
          <label>City <input [formField]="row.city" /></label>
        </p>
      }
      <button>Send</button>
    </form>
  `,
})
export class Survey {
  readonly reactive = new FormGroup({
    rows: new FormArray(
      rows().map(
        ({ name, city }) =>
          new FormGroup({ name: new FormControl(name, Validators.required), city: new FormControl(city) }),
      ),
    ),
  });
  readonly signals = form(signal({ rows: rows() }), (path) =>
    applyEach(path.rows, (row) => required(row.name)),
  );
}
