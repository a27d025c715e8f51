import { bootstrapApplication } from '@angular/platform-browser';
import { config } from './config';
import { Shell } from './pages';

bootstrapApplication(Shell, config);
