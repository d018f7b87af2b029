// Runs a small merge, and keeps the bytecode that V8 has made for it. That halves the command's start.
const { writeFileSync } = require('node:fs');

const CACHE = 'dist/clfmerge.cjs.cache';
writeFileSync(CACHE, '');
process.argv.splice(2, Infinity, '-b', '2000', '-d', 'samples/web1.log', 'samples/web2.log');
const script = require('../bin/clfmerge.cjs');
process.on('exit', () => writeFileSync(CACHE, script.createCachedData()));
