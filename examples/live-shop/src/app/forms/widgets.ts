import { Component, CUSTOM_ELEMENTS_SCHEMA, input, signal } from '@angular/core';
import {
  type AbstractControl,
  FormControl,
  FormGroup,
  ReactiveFormsModule,
  Validators,
} from '@angular/forms';

/** As in libraries of web components: an input in an open shadow root, which is drawn a moment late. */
class KitInput extends HTMLElement {
  static observedAttributes = ['help'];
  readonly #root = this.attachShadow({ mode: 'open' });
  #value = '';

  constructor() {
    super();
    this.#root.innerHTML = `<label><input id="input" aria-describedby="help" /></label>
      <button type="button">Show</button><div id="help"><slot name="help"></slot></div>`;
    this.#input.addEventListener('input', () => {
      this.#value = this.#input.value;
    });
    this.#root.querySelector('button')?.addEventListener('click', () => {
      this.#input.type = 'text';
    });
  }

  get #input() {
    return this.#root.querySelector('input') as HTMLInputElement;
  }

  get value() {
    return this.#value;
  }

  set value(value: string) {
    this.#value = value;
    queueMicrotask(() => {
      this.#input.value = this.#value;
    });
  }

  connectedCallback(): void {
    this.#input.type = this.getAttribute('kind') ?? 'text';
    this.#input.before(this.getAttribute('label') ?? '');
    if (this.hasAttribute('unlinked')) this.#input.removeAttribute('aria-describedby');
  }

  attributeChangedCallback(_name: string, _old: string, help: string | null): void {
    this.#root.querySelector('slot')?.replaceChildren(help ?? '');
  }
}

/** Submits the form around it through a button that it adds for the moment. */
class KitButton extends HTMLElement {
  constructor() {
    super();
    const root = this.attachShadow({ mode: 'open' });
    root.innerHTML = '<button><slot></slot></button>';
    root.firstChild?.addEventListener('click', () => {
      const button = this.closest('form')?.appendChild(document.createElement('button'));
      button?.click();
      button?.remove();
    });
  }
}

customElements.define('kit-input', KitInput);
customElements.define('kit-button', KitButton);

class Register {
  readonly #refusal = { nickTaken: true };

  async check({ value }: AbstractControl) {
    return value === 'root' ? this.#refusal : null;
  }
}

@Component({ selector: 'shop-mood', template: '' })
export class Mood {
  readonly source = input<() => string>();
}

@Component({
  selector: 'shop-widgets',
  imports: [ReactiveFormsModule, Mood],
  schemas: [CUSTOM_ELEMENTS_SCHEMA],
  template: `
    <form [formGroup]="form" (ngSubmit)="send()">
      <kit-input label="Nick" formControlName="nick" ngDefaultControl (input)="typed.set(typed() + 1)"
        [attr.help]="form.controls.nick.invalid ? 'Pick another' : null" />
      <kit-input label="Town" formControlName="town" ngDefaultControl unlinked
        [attr.help]="form.controls.town.invalid ? 'Name a town' : null" />
      <kit-input label="Word" kind="password" formControlName="word" ngDefaultControl />
      <kit-button type="submit" [attr.disabled]="form.value.town === 'Closed' || null">Enter</kit-button>
      <output>Typed {{ typed() }}, sent {{ sent() }}</output>
    </form>
    <div data-private><kit-input label="Diary" id="diary" /></div>
    <shop-mood [source]="mood" />
  `,
})
export class Widgets {
  readonly #register = new Register();
  readonly typed = signal(0);
  readonly sent = signal('');
  readonly mood = signal('calm');
  readonly session = signal({ accessToken: undefined });
  readonly form = new FormGroup({
    nick: new FormControl('', {
      validators: [Validators.required, Validators.minLength(2)],
      asyncValidators: [this.#register.check.bind(this.#register)],
    }),
    town: new FormControl('', Validators.required),
    word: new FormControl(''),
  });

  send(): unknown {
    const { nick, town } = this.form.value;
    this.sent.set(`${nick} of ${town}`);
    if (town === 'Later') setTimeout(() => JSON.parse('{'));
    if (town === 'Unawaited') void fetch('data:text/plain,a-long-text').then(() => JSON.parse('['));
    return town === 'Async' ? Promise.reject(new Error('The entry was lost')) : undefined;
  }
}
