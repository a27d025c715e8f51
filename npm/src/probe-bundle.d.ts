// The probe that the binary serves. The package task copies it in beside probe.js.
export {};
