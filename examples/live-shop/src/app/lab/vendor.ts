// What an app that is built on libraries has: their components, their guards, and a backend in memory.

import { HttpClient, HttpErrorResponse, provideHttpClient, withInterceptors } from '@angular/common/http';
import { Component, inject, signal } from '@angular/core';
import {
  type AbstractControl,
  FormControl,
  FormGroup,
  FormsModule,
  ReactiveFormsModule,
} from '@angular/forms';
import { Router, type Routes } from '@angular/router';
import { BehaviorSubject, throwError } from 'rxjs';
import { Cart } from '../cart';

@Component({
  selector: 'kit-chip',
  imports: [FormsModule],
  template: '<button type="button"></button><input aria-label="Chip" [ngModel]="inner()" />',
})
class KitChip {
  readonly inner = signal('');
}

@Component({ selector: 'shop-badge', template: '<img src="/api/avatar.png" alt="You" />', providers: [Cart] })
class Badge {
  readonly cart = inject(Cart);
}

const same = (first: string, second: string) => (group: AbstractControl) => {
  const differ = group.get(first)?.value !== group.get(second)?.value;
  group.get(second)?.setErrors(differ ? { differs: true } : null);
  return differ ? { differs: true } : null;
};

@Component({
  selector: 'shop-vendor',
  imports: [Badge, KitChip, ReactiveFormsModule],
  template: `
    <shop-badge />
    <form [formGroup]="form">
      <input formControlName="email" aria-label="Email" />
      <input formControlName="sameEmail" aria-label="Again" />
      <button (click)="send()">Send</button>
    </form>
    @for (chip of chips; track $index) {
      <kit-chip />
    }
  `,
})
class Vendor {
  readonly http = inject(HttpClient);
  readonly links = { router: inject(Router) };
  readonly roles$ = new BehaviorSubject({ admin: true });
  readonly chips = Array(40).fill(0);
  readonly form = new FormGroup(
    { email: new FormControl('a'), sameEmail: new FormControl('b') },
    {
      validators: same('email', 'sameEmail'),
    },
  );

  constructor() {
    addEventListener('resize', () => this.send());
  }

  send(): void {
    this.http.post('/api/members', this.form.value).subscribe();
  }
}

// A library is published with no debug data.
Object.assign(Reflect.get(KitChip, 'ɵcmp'), { debugInfo: undefined });

async function roleGuard(): Promise<boolean> {
  const router = inject(Router);
  await Promise.resolve();
  void router.navigateByUrl('/vendor');
  return false;
}

export default [
  {
    path: '',
    title: 'Vendor',
    component: Vendor,
    providers: [
      provideHttpClient(
        withInterceptors([({ url }) => throwError(() => new HttpErrorResponse({ status: 422, url }))]),
      ),
    ],
  },
  {
    path: 'admin',
    title: 'Vendor admin',
    component: Badge,
    canActivate: [roleGuard],
    data: { role: 'Admin' },
  },
] satisfies Routes;
