import { isUtf8 } from 'node:buffer';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import split2 from 'split2';
import { failure, refuseIf } from '../errors.js';
import { FilePath, fromLatin1 } from '../input/file-path.js';
import { STDIN_NAMES } from '../input/open.js';
import { pathFrom } from '../input/sources.js';

/** Longer than any path, so that a log given as a list by mistake is not read whole. */
const MAX_NAME_LENGTH = 65_536;
const RAW_ARGUMENTS = '/proc/self/cmdline';

/** The operands, followed by the names in each list. */
export async function pathsFrom(
  operands: string[],
  lists: readonly string[],
  endWithNul = false,
): Promise<FilePath[]> {
  const isStdin = (path: string) => STDIN_NAMES.includes(path);
  refuseIf(
    lists.some(isStdin) && operands.some(isStdin),
    'standard input cannot be both a list and a log',
  );

  const paths = asTyped(operands);
  for (const list of lists) {
    const names = split2(endWithNul ? '\0' : /\r?\n/, (name) => name || undefined, {
      maxLength: MAX_NAME_LENGTH,
    });
    const collect = async () => {
      for await (const name of names) {
        refuseIf(name.includes('\0'), `the names in ${list} end with NUL, so pass -0`);
        paths.push(fromLatin1(name === '-' ? './-' : name));
      }
    };
    const bytes = isStdin(list) ? process.stdin : createReadStream(list);
    await pipeline(bytes.setEncoding('latin1'), names, collect).catch((error) => {
      throw failure('input', `cannot read the list ${list}`, error);
    });
  }
  return paths;
}

/** Node gives arguments as text, which spoils a name that is not UTF-8. Linux still has its bytes. */
function asTyped(operands: readonly string[]): FilePath[] {
  const isSpoilt = (argument: string) => argument.includes('\ufffd');
  const typed =
    process.argv.some(isSpoilt) && existsSync(RAW_ARGUMENTS)
      ? readFileSync(RAW_ARGUMENTS, 'latin1').split('\0').slice(0, -1).map(fromLatin1)
      : [];
  const spoilt = typed.slice(2 - process.argv.length).filter(({ name }) => isSpoilt(name));
  const paths = operands.map((operand) => {
    const at = isSpoilt(operand) ? spoilt.findIndex(({ name }) => name === operand) : -1;
    return at < 0 ? FilePath.of(pathFrom(operand)) : spoilt.splice(at, 1)[0];
  });
  const option = spoilt.find(({ bytes }) => !isUtf8(bytes));
  refuseIf(
    option !== undefined,
    `the value of an option must be UTF-8, and ${option?.name} is not`,
  );
  return paths;
}
