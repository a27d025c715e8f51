import { ChangeDetectionStrategy, Component, input, signal } from '@angular/core';
import { spin } from './spin';

@Component({ selector: 'shop-legend', changeDetection: ChangeDetectionStrategy.Eager, template: 'Sales' })
export class Legend {}

@Component({ selector: 'shop-chart', imports: [Legend], template: '{{ round() }} <shop-legend />' })
export class Chart {
  readonly round = input(0);

  ngOnChanges(): void {
    spin(20);
  }
}

@Component({ selector: 'shop-tags', template: '{{ tags().length }} tags' })
export class Tags {
  readonly tags = input<string[]>([]);
}

@Component({ selector: 'shop-axis', template: '{{ range().max }}' })
export class Axis {
  readonly range = input({ max: 0 });
}

/** A slow hook, a needless check, an input that is changed in place, and one that is built in each check. */
@Component({
  selector: 'shop-board',
  changeDetection: ChangeDetectionStrategy.Eager,
  imports: [Axis, Chart, Tags],
  template: `
    <button type="button" (click)="next()">Next</button>
    <button type="button" (click)="poll()">Poll</button>
    <button type="button" (click)="block()">Block</button>
    <p id="round">Round {{ round() }}, {{ status }}</p>
    <shop-chart [round]="round()" />
    <shop-tags [tags]="tags" />
    <shop-axis [range]="range()" />
  `,
})
export class Board {
  readonly round = signal(0);
  readonly tags: string[] = [];
  status = 'waiting';

  range(): { max: number } {
    return { max: 100 };
  }

  next(): void {
    this.tags.push('new');
    this.round.update((round) => round + 1);
  }

  poll(): void {
    let polls = 0;
    const timer = setInterval(() => {
      if (++polls < 12) return;
      clearInterval(timer);
      this.status = 'polled';
    }, 30);
  }

  block(): void {
    spin(250);
    setTimeout(() => this.round.set(100), 50);
  }
}
