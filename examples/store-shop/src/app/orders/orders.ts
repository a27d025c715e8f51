import { Component, inject } from '@angular/core';
import { Store } from '@ngrx/store';
import { Store as NgxsStore } from '@ngxs/store';
import { injectMutation, injectQuery } from '@tanstack/angular-query-experimental';
import { SetTheme } from './theme.state';
import { visited } from './visits.state';

async function request(url: string, init?: RequestInit): Promise<{ served: number }> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.json();
}

@Component({
  selector: 'shop-orders',
  template: `
    <p id="served">Served {{ orders.data()?.served }}</p>
    <p>{{ invoice.error()?.message }}</p>
    <button (click)="cancel.mutate({ order: 7 })">Cancel order</button>
    <button (click)="darken()">Dark theme</button>
  `,
})
export class Orders {
  private readonly ngxs = inject(NgxsStore);
  protected readonly orders = injectQuery(() => ({
    queryKey: ['orders', { page: 1 }],
    queryFn: () => request('/api/orders'),
    staleTime: 600_000,
  }));
  protected readonly invoice = injectQuery(() => ({
    queryKey: ['invoice', 7],
    queryFn: () => request('/api/missing'),
  }));
  protected readonly cancel = injectMutation(() => ({
    mutationKey: ['cancel'],
    mutationFn: (body: { order: number }) =>
      request('/api/cancel', { method: 'POST', body: JSON.stringify(body) }),
  }));

  constructor() {
    inject(Store).dispatch(visited());
  }

  protected darken(): void {
    this.ngxs.dispatch(new SetTheme('dark'));
  }
}
