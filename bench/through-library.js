// Uses the built package as a program would: through-library.js FUNCTION OUTPUT FILE...
import { createWriteStream, writeFileSync } from 'node:fs';
import { finished, pipeline } from 'node:stream/promises';
import { merge, mergeLines } from 'clfmerge';

const [name, output, ...files] = process.argv.slice(2);
if (name === 'merge') {
  await pipeline(merge(files), createWriteStream(output));
} else if (name === 'exportStream') {
  const { exportStream } = await import('clfmerge/export');
  await pipeline(exportStream(files), createWriteStream(output));
} else {
  let lines = 0;
  await finished(mergeLines(files).on('data', () => lines++));
  writeFileSync(output, `${lines}\n`);
}
