import { fstatSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { failure, MergeError } from '../errors.js';
import { identityOf } from '../input/log-file.js';
import { OpenInputs } from '../input/open.js';
import { Engine } from '../merge/engine.js';
import { bytesOf } from '../merge/page.js';
import { pump } from '../output/pump.js';
import { descriptorWriter, type Write } from '../output/write.js';
import { helpFor, parseCommandLine } from './command-line.js';
import { CLFMERGE } from './merge-flags.js';
import { count, Reporter } from './reporter.js';
import { run } from './run.js';

const STDOUT = 1;

void run('clfmerge', async (args, stderr) => {
  const { values, operands } = parseCommandLine(CLFMERGE, args);
  const write: Write = (buffers) =>
    descriptorWriter(STDOUT)(buffers).catch((error) => {
      throw failure('output', 'cannot write to standard output', error);
    });
  if (values.help) return write([Buffer.from(await helpFor(CLFMERGE))]);
  if (values.version) return write([Buffer.from(`clfmerge ${manifest.version}\n`)]);

  const verbosity = values.quiet ? 'quiet' : values.verbose ? 'verbose' : 'normal';
  const reporter = new Reporter(stderr, verbosity);
  const stats = fstatSync(STDOUT, { bigint: true });
  const { onReject, onNotice } = reporter;
  const outputIdentity = stats.isFile() ? identityOf(stats) : undefined;
  const opened = new OpenInputs(operands, { outputIdentity, onNotice });
  const engine = new Engine(opened.inputs, { ...values, onReject, onNotice });
  async function* pieces() {
    for await (const batch of engine.batches()) yield batch.map(bytesOf);
  }
  await pump(pieces(), write);
  reporter.finish();
  if (verbosity === 'verbose') {
    const records = engine.statistics.reduce((sum, input) => sum + input.records, 0);
    const rejected = engine.statistics.reduce((sum, input) => sum + input.rejected, 0);
    stderr.say(`${count(records, 'line')} merged, ${rejected} rejected`);
  }
  if (engine.failures.length > 0) throw new MergeError('input', engine.failures.join('\n'));
});
