export { binaryPath } from './binary.ts';
