import { isatty } from 'node:tty';
import manifest from '../../package.json' with { type: 'json' };
import { describeError, type ErrorCode, MergeError } from '../errors.js';
import { standardOutput } from '../output/sink.js';
import { ClosedPipe } from '../output/write.js';
import { helpFor, parseCommandLine } from './command-line.js';
import { completionFor } from './completion.js';
import type { Command, Flags, Values } from './flags.js';
import type { GENERAL_FLAGS } from './input-flags.js';
import { Stderr } from './stderr.js';

const EXIT_CODES: Record<ErrorCode, number> = { usage: 1, input: 2, output: 3 };
/** How long something that is still open, such as a connection, may keep a finished command alive. */
const LINGER_MS = 100;

/** Runs a command to its exit, turning every failure into a message and an exit code. */
export async function run<F extends typeof GENERAL_FLAGS & Flags>(
  command: Command<F>,
  main: (values: Values<F>, operands: string[], stderr: Stderr) => Promise<void>,
): Promise<void> {
  const program = command.name;
  const stderr = new Stderr(program, isatty(2));
  /** The first outcome counts. */
  const settle = (outcome: () => number) => {
    process.exitCode ??= outcome();
    stderr.flush();
  };
  const fail = (error: unknown) => settle(() => report(error, program, stderr));
  process.on('uncaughtException', (error) => {
    fail(error);
    process.exit();
  });
  // Node would exit 0 if the work came to wait for something that can no longer happen.
  process.on('beforeExit', () => fail(new Error('the work was left unfinished')));
  try {
    const { values, operands } = parseCommandLine(command, process.argv.slice(2));
    const text = await textAskedFor(command, values as Values<typeof GENERAL_FLAGS>);
    await (text ? standardOutput().write([Buffer.from(text)]) : main(values, operands, stderr));
    settle(() => 0);
  } catch (error) {
    fail(error);
  }
  // Node is left to end by itself, since `process.exit` can hang for good while V8 compiles on another thread.
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

async function textAskedFor(
  command: Command,
  values: Values<typeof GENERAL_FLAGS>,
): Promise<string | undefined> {
  if (values.help) return helpFor(command);
  if (values.version) return `${command.name} ${manifest.version}\n`;
  return values.completion && completionFor(command, values.completion);
}

function report(error: unknown, program: string, stderr: Stderr): number {
  if (!(error instanceof MergeError)) {
    // Whatever it was, the output is incomplete.
    stderr.say(`stopped: ${describeError(error)}`);
    return EXIT_CODES.output;
  }
  if (error.code === 'usage') stderr.say(`${error.message} (try '${program} --help')`);
  else if (!(error instanceof ClosedPipe))
    for (const line of error.message.split('\n')) stderr.say(line);
  return EXIT_CODES[error.code];
}
