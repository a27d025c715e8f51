import { HttpClient, type HttpErrorResponse } from '@angular/common/http';
import { Component, inject, signal } from '@angular/core';
import { concat, forkJoin, type Observable, switchMap, takeUntil, timer } from 'rxjs';

/** Each button makes requests in one way, and the page shows how they ended. */
@Component({
  selector: 'shop-network',
  template: `
    <button (click)="stock()">Stock</button>
    <button (click)="signIn()">Sign in</button>
    <button (click)="twice()">Twice</button>
    <button (click)="chain()">Chain</button>
    <button (click)="rates()">Rates</button>
    <button (click)="moved()">Moved</button>
    <button (click)="giveUp()">Give up</button>
    <output>{{ outcome() }}</output>
  `,
})
export class Network {
  private readonly http = inject(HttpClient);
  protected readonly outcome = signal('');

  protected stock(): void {
    this.show(this.http.get('/api/stock', { params: { item: 'tea pot' } }));
  }

  protected signIn(): void {
    this.show(
      this.http.post('/api/session?key=k81Hq0Zp3x', { email: 'ann@example.com', password: 'tulip-92' }),
    );
  }

  protected twice(): void {
    const user = this.http.get('/api/user');
    this.show(forkJoin([user, user]));
  }

  protected chain(): void {
    this.show(
      this.http.get('/api/slow/account').pipe(
        switchMap(() => this.http.get('/api/slow/address')),
        switchMap(() => this.http.get('/api/slow/shipping')),
      ),
    );
  }

  protected rates(): void {
    this.show(concat(this.http.get('/api/rates'), this.http.get('/api/rates')));
  }

  protected moved(): void {
    this.show(this.http.get('/api/moved'));
  }

  protected giveUp(): void {
    this.show(this.http.get('/api/never').pipe(takeUntil(timer(50))));
  }

  private show(response: Observable<unknown>): void {
    this.outcome.set('');
    response.subscribe({
      next: (body) => this.outcome.set(JSON.stringify(body)),
      error: ({ status, error }: HttpErrorResponse) =>
        this.outcome.set(`${status} ${error?.reason ?? 'failed'}`),
    });
  }
}
