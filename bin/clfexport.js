#!/usr/bin/env node
import '../dist/cli/clfexport.js';
