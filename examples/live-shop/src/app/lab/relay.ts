import {
  HttpClient,
  type HttpInterceptorFn,
  HttpResponse,
  provideHttpClient,
  withInterceptors,
  withXhr,
} from '@angular/common/http';
import { Component, inject } from '@angular/core';
import type { Routes } from '@angular/router';
import { retry, tap } from 'rxjs';

const strict: HttpInterceptorFn = (request, next) =>
  next(request).pipe(
    retry(request.params.has('retry') ? 1 : 0),
    tap((event) => {
      if (event instanceof HttpResponse && (event.body as { ok?: boolean }).ok === false)
        throw new Error('the envelope says no');
    }),
  );

/** Requests that fail after a good response. */
@Component({ selector: 'shop-relay', template: '<button type="button" (click)="send()">Send</button>' })
export class Relay {
  private readonly http = inject(HttpClient);

  send(): void {
    for (const url of ['/page', '/refusal', '/fine', '/api/missing'])
      this.http.get(url).subscribe({ error() {} });
    this.http.get('/second-time', { params: { retry: 1 } }).subscribe();
  }
}

export default [
  { path: 'fetch', component: Relay, providers: [provideHttpClient(withInterceptors([strict]))] },
  { path: 'xhr', component: Relay, providers: [provideHttpClient(withXhr(), withInterceptors([strict]))] },
] satisfies Routes;
