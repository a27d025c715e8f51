import { Component, signal } from '@angular/core';
import { FormsModule } from '@angular/forms';

@Component({
  selector: 'shop-newsletter',
  imports: [FormsModule],
  template: `
    <form #news="ngForm" (ngSubmit)="address.set('')">
      <label>
        Newsletter
        <input name="address" [(ngModel)]="address" required email />
      </label>
      <button type="button" (click)="address.set('ann@example.com')">Mine</button>
      <button>Subscribe</button>
    </form>
  `,
})
export class Newsletter {
  readonly address = signal('');
}
