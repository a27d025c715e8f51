import { type AfterViewInit, ChangeDetectionStrategy, Component } from '@angular/core';

/** "The banner page logs an error." */
@Component({
  selector: 'shop-banner',
  changeDetection: ChangeDetectionStrategy.Eager,
  template: '<p [title]="status">Sale</p>',
})
export class Banner implements AfterViewInit {
  status = 'loading';

  ngAfterViewInit(): void {
    this.status = 'ready';
  }
}
