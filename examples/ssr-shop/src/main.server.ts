import { type BootstrapContext, bootstrapApplication } from '@angular/platform-browser';
import { provideServerRendering, RenderMode, type ServerRoute, withRoutes } from '@angular/ssr';
import { App, providers } from './app/app';

const serverRoutes: ServerRoute[] = [
  { path: 'about', renderMode: RenderMode.Prerender },
  { path: 'account', renderMode: RenderMode.Client },
  { path: '**', renderMode: RenderMode.Server },
];

export default (context: BootstrapContext) =>
  bootstrapApplication(
    App,
    { providers: [providers, provideServerRendering(withRoutes(serverRoutes))] },
    context,
  );
