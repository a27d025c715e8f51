import { PYTHON } from './paths.mjs';

const RELAY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

/** The command that runs `command` on a real terminal: stdin is its keyboard, and stdout its screen. */
export const inTerminal = (command) => [PYTHON, '-c', RELAY, ...command];
export const CTRL_C = '\x03';
