import '@angular/platform-server/init';
import { render } from '@analogjs/router/server';
import { provideServerRendering } from '@angular/platform-server';
import { App, providers } from './app/app';

export default render(App, { providers: [providers, provideServerRendering()] });
