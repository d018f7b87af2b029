#!/usr/bin/env node
// First of all: logrotate scripts send this signal, and Node would open its debugger.
process.on('SIGUSR1', () => {});
await import('../dist/cli/clfexport.js');
