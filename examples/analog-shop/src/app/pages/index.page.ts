import { injectServerFn, ServerFnClient } from '@analogjs/router';
import { httpResource } from '@angular/common/http';
import { Component, inject } from '@angular/core';
import { countVisit, getHours } from './index.server';

@Component({ selector: 'shop-home', template: 'Open {{ hours.value() }}. {{ banner.status() }}' })
export default class Home {
  readonly hours = injectServerFn(getHours);
  /** There is no such endpoint. */
  readonly banner = httpResource(() => '/api/banner');

  constructor() {
    // Unlike `injectServerFn`, this hands nothing to the browser, so it runs on both sides.
    void inject(ServerFnClient).call(countVisit, undefined);
  }
}
