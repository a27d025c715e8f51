import { Component, resource, signal } from '@angular/core';
import {
  disabled,
  FormField,
  FormRoot,
  form,
  hidden,
  minLength,
  required,
  validate,
  validateAsync,
} from '@angular/forms/signals';

@Component({
  selector: 'shop-signup',
  imports: [FormField, FormRoot],
  template: `
    <form [formRoot]="signup">
      <label>Handle <input [formField]="signup.handle" /></label>
      <label>New password <input type="password" autocomplete="off" [formField]="signup.password" /></label>
      <label>Team <input type="checkbox" [formField]="signup.isTeam" /></label>
      @if (!signup.team.size().hidden()) {
        <label>Size <input type="number" [formField]="signup.team.size" /></label>
      }
      <button type="button" (click)="suggest()">Suggest</button>
      <button>Join</button>
    </form>
  `,
})
export class Signup {
  readonly model = signal({
    handle: '',
    password: '',
    isTeam: false,
    team: { size: 1 },
    plan: 'free',
    extras: { tags: ['new'] },
  });
  readonly signup = form(
    this.model,
    (path) => {
      required(path.handle, { message: 'Pick a handle' });
      minLength(path.handle, 3);
      validateAsync(path.handle, {
        params: ({ value }) => value(),
        factory: (params) =>
          resource({ params, loader: () => new Promise((done) => setTimeout(done, 100, true)) }),
        onSuccess: () => null,
        onError: () => null,
      });
      validate(path.password, ({ value }) =>
        value() && value().length < 30
          ? { kind: 'short', message: `${value()} has ${value().length} letters` }
          : null,
      );
      hidden(path.team, ({ valueOf: read }) => !read(path.isTeam));
      validate(path.team.size, ({ value }) => (value() > 9 ? { kind: 'crowd' } : null));
      disabled(path.plan, () => 'Plans come later');
    },
    {
      submission: {
        action: async (it) => {
          if (it.handle().value() === 'crash') throw new Error('The signup was lost');
          return it.handle().value() === 'taken' ? { kind: 'taken', fieldTree: it.handle } : undefined;
        },
      },
    },
  );

  suggest(): void {
    this.model.update((it) => ({ ...it, handle: 'ann' }));
  }
}
