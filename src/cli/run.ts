import { isatty } from 'node:tty';
import { describeError, type ErrorCode, MergeError, systemCode } from '../errors.js';
import { Stderr } from './stderr.js';

const EXIT_CODES: Record<ErrorCode, number> = { usage: 1, input: 2, output: 3 };

/** Runs a command to its exit, turning every failure into a message and an exit code. */
export async function run(
  program: string,
  main: (args: string[], stderr: Stderr) => Promise<void>,
): Promise<never> {
  const stderr = new Stderr(program, isatty(2));
  const exit = (code: number): never => {
    stderr.flush();
    return process.exit(code);
  };
  const fail = (error: unknown): never => exit(report(error, program, stderr));
  process.on('uncaughtException', fail);
  return main(process.argv.slice(2), stderr).then(() => exit(0), fail);
}

function report(error: unknown, program: string, stderr: Stderr): number {
  if (!(error instanceof MergeError)) {
    // Whatever it was, the output is incomplete.
    stderr.say(`stopped: ${describeError(error)}`);
    return EXIT_CODES.output;
  }
  if (error.code === 'usage') stderr.say(`${error.message} (try '${program} --help')`);
  else if (!isClosedPipe(error)) for (const line of error.message.split('\n')) stderr.say(line);
  return EXIT_CODES[error.code];
}

/** `clfmerge *.log | head` is no cause for a message. */
function isClosedPipe({ code, cause }: MergeError): boolean {
  return code === 'output' && ['EPIPE', 'ECONNRESET'].includes(systemCode(cause) ?? '');
}
