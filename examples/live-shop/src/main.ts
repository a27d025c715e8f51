import { provideHttpClient } from '@angular/common/http';
import { provideZoneChangeDetection } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { provideRouter, withComponentInputBinding } from '@angular/router';
import { App } from './app/app';
import { routes } from './app/app.routes';
import { CURRENCY } from './app/cart';

console.info('The shop is starting');

bootstrapApplication(App, {
  providers: [
    provideRouter(routes, withComponentInputBinding()),
    provideHttpClient(),
    // The same build runs with zone.js, if the page loads that first.
    'Zone' in globalThis ? provideZoneChangeDetection() : [],
    { provide: CURRENCY, useValue: 'EUR' },
  ],
}).catch((error) => console.error(error));
