import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { FIXTURES, testFormat1 } from '../../support/format-1.js';
import { testHistories } from '../../support/histories.js';
import { testRandomHistories } from '../../support/model.js';
import { hasPostgres, usePostgres } from '../../support/postgres.js';

describe.skipIf(!hasPostgres)('a real PostgreSQL', () => {
  const { query, freshTable } = usePostgres();

  testHistories(freshTable);
  testRandomHistories(freshTable);
  testFormat1(async () => {
    const target = freshTable();
    const dump = readFileSync(join(FIXTURES, 'histories.sql'), 'utf8');
    await query(dump.replaceAll('former', target.table));
    return target;
  });
});
