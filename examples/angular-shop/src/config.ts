import { type ApplicationConfig, importProvidersFrom } from '@angular/core';
import { provideRouter, withComponentInputBinding } from '@angular/router';
import { LegalModule } from './orders';
import { routes } from './routes';

export const config: ApplicationConfig = {
  providers: [importProvidersFrom(LegalModule), provideRouter(routes, withComponentInputBinding())],
};
