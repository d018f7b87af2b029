import { readFileSync, writeFileSync } from 'node:fs';
import { COMMANDS, withOptions } from './man.js';

for (const command of COMMANDS) {
  const path = `man/${command.name}.1`;
  writeFileSync(path, withOptions(readFileSync(path, 'utf8'), command));
}
