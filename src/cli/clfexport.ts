import { isatty } from 'node:tty';
import { refuseIf } from '../options.js';
import { standardOutput } from '../output/sink.js';
import { type Filter, planExport, tableDefinitions } from '../plan-export.js';
import { CLFEXPORT } from './export-flags.js';
import { run } from './run.js';
import { escapeControls } from './stderr.js';
import { supervise } from './supervise.js';

/** Undoing a log's escapes brings back the control bytes that the server had made harmless. */
const forTerminal: Filter = (format) => {
  refuseIf(format.name === 'orc', 'ORC is not for a terminal; pass -o');
  return (bytes) =>
    Buffer.from(Buffer.from(bytes).toString().split('\n').map(escapeControls).join('\n'));
};

void run(CLFEXPORT, async (values, operands, stderr) => {
  // The message that it cannot be opened would show its password.
  refuseIf(
    operands.some((operand) => /^\w+:\/\//.test(operand)),
    'a URL goes after --to',
  );
  const options = { ...values, columns: values.column };
  if (values.ddl) return standardOutput().write([Buffer.from(tableDefinitions(options))]);
  const consumer = await planExport(options, isatty(1) ? forTerminal : undefined);
  return supervise({ ...values, zone: 'keep' }, operands, stderr, consumer);
});
