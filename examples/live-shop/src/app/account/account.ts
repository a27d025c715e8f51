import { HttpClient } from '@angular/common/http';
import { Component, computed, inject, signal } from '@angular/core';
import { BehaviorSubject } from 'rxjs';

/** Careless with secrets, on purpose. */
@Component({
  selector: 'shop-account',
  styles: ':host { display: block; width: 400px }',
  template: `
    <label>Password <input #box type="password" (input)="typed.set(box.value)" /></label>
    <p>{{ echo() }}</p>
    <button type="button" (click)="signIn()">Sign in</button>
  `,
})
export class Account {
  readonly #http = inject(HttpClient);
  readonly typed = signal('');
  readonly echo = computed(() => `You typed ${this.typed()}`);
  readonly apiKey = signal('plain-words-one');
  readonly settings = { theme: 'dark', clientSecret: 'plain-words-two' };
  readonly accessToken$ = new BehaviorSubject('plain-words-four');
  readonly ticket = 'plain-words-three';

  signIn(): void {
    console.log('Signing in with', this.typed(), this.settings);
    this.#http.get('/api/me', { headers: { Authorization: `Bearer ${this.ticket}` } }).subscribe();
    throw new Error(`${this.typed()} was refused`);
  }
}
