import { provideFileRouter, requestContextInterceptor } from '@analogjs/router';
import { provideHttpClient, withInterceptors } from '@angular/common/http';
import { Component } from '@angular/core';
import { provideClientHydration, withHttpTransferCacheOptions } from '@angular/platform-browser';
import { RouterLink, RouterOutlet } from '@angular/router';

export const providers = [
  provideFileRouter(),
  provideHttpClient(withInterceptors([requestContextInterceptor])),
  // Analog adds a cookie header to each load(), and Angular would hand over none of their answers.
  provideClientHydration(withHttpTransferCacheOptions({ includeRequestsWithAuthHeaders: true })),
];

@Component({
  selector: 'shop-root',
  imports: [RouterLink, RouterOutlet],
  template: '<a id="lamp" routerLink="/products/0">Lamp</a> <router-outlet />',
})
export class App {}
