import { Component, computed } from '@angular/core';

/** "The wishlist's count stays at 0." */
@Component({
  selector: 'shop-wishlist',
  template: `
    <button type="button" (click)="wishes.push('Mug')">Wish</button>
    <p>{{ count() }} wishes</p>
  `,
})
export class Wishlist {
  readonly wishes: string[] = [];
  readonly count = computed(() => this.wishes.length);
}
