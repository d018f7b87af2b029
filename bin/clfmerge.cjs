#!/usr/bin/env node
require('../dist/clfmerge.cjs');
