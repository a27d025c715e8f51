import { Component, inject, type OnInit } from '@angular/core';
import { patchState, signalState } from '@ngrx/signals';
import { Dispatcher } from '@ngrx/signals/events';
import { BasketStore, couponEntered, WrappingStore } from './basket.store';

@Component({
  selector: 'shop-basket',
  providers: [WrappingStore],
  template: `
    <button [disabled]="basket.holds(1)" (click)="basket.put({ id: 1, name: 'Kettle', price: 30 })">Put kettle</button>
    <button (click)="basket.put({ id: 2, name: 'Mug', price: 8 })">Put mug</button>
    <button (click)="basket.save()">Save</button>
    <button (click)="enterCoupon()">Use coupon</button>
    <button (click)="openHelp()">Help</button>
    <p id="total">Total {{ basket.total() }}, in {{ wrapping.paper() }} paper</p>
  `,
})
export class Basket implements OnInit {
  protected readonly basket = inject(BasketStore);
  protected readonly wrapping = inject(WrappingStore);
  private readonly view = signalState({ isHelpOpen: false });
  private readonly dispatcher = inject(Dispatcher);

  ngOnInit(): void {
    this.wrapping.choose('brown');
  }

  protected enterCoupon(): void {
    this.dispatcher.dispatch(couponEntered('SPRING'));
  }

  protected openHelp(): void {
    patchState(this.view, { isHelpOpen: true });
  }
}
