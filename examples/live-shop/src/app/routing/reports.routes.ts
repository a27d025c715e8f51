import type { Routes } from '@angular/router';
import { Note } from './pages';

export default [{ path: ':year', title: 'Report', component: Note }] satisfies Routes;
