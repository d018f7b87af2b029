#!/usr/bin/env node
// First of all: logrotate scripts send this signal, and Node would open its debugger.
process.on('SIGUSR1', () => {});

// The build leaves V8's bytecode beside the bundle. Another version of Node just ignores it.
const { readFileSync } = require('node:fs');
const { Script } = require('node:vm');
const filename = require('node:path').join(__dirname, '../dist/clfmerge.cjs');
const code = `(function (require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
module.exports = new Script(code, { filename, cachedData: readFileSync(`${filename}.cache`) });
module.exports.runInThisContext()(require, filename);
