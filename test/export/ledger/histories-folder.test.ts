import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { freshFolder } from '../../support/folder-target.js';
import { FIXTURES, testFormat1 } from '../../support/format-1.js';
import { testHistories } from '../../support/histories.js';
import { testRandomHistories } from '../../support/model.js';

describe('a folder', () => {
  testHistories(freshFolder);
  testRandomHistories(freshFolder);
  testFormat1(() => {
    const target = freshFolder();
    cpSync(join(FIXTURES, 'histories'), target.folder, { recursive: true });
    return target;
  });
});
