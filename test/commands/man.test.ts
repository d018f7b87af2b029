import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { COMMANDS, withOptions } from '../../scripts/man.js';
import { execute, has, ROOT } from '../support/commands.js';

describe.each(COMMANDS)('the man page of $name', (command) => {
  const path = join(ROOT, 'man', `${command.name}.1`);

  test('has the options of the table (npm run man)', () => {
    const page = readFileSync(path, 'utf8');
    expect(page).toBe(withOptions(page, command));
  });

  test.skipIf(!has('man'))('renders without a warning', () => {
    const { stdout, stderr } = execute('man', ['--warnings', '-l', path]);
    expect([stdout, stderr]).toEqual([expect.stringContaining('--assume-zone'), '']);
  });
});
