import { render } from 'preact';
import { App } from './shell/App.tsx';
import { connect } from './state/connection.ts';
import './styles/tokens.css';
import './styles/controls.css';
import './styles/shell.css';
import './styles/sidebar.css';
import './styles/views.css';
import './styles/overview.css';
import './styles/drawer.css';
import './styles/reports.css';
import './angular/styles/pane.css';
import './angular/styles/charts.css';

void connect();
render(<App />, document.body);
