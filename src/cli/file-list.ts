import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import split2 from 'split2';
import { failure } from '../errors.js';
import { STDIN_NAMES } from '../input/open.js';
import { refuseIf } from '../options.js';

/** Longer than any path, so that a log given as a list by mistake is not read whole. */
const MAX_NAME_LENGTH = 65_536;

/** The operands, followed by the names in each list. */
export async function pathsFrom(
  operands: string[],
  lists: readonly string[],
  endWithNul = false,
): Promise<string[]> {
  refuseIf(endWithNul && lists.length === 0, '-0 goes with --files-from');
  const isStdin = (path: string) => STDIN_NAMES.includes(path);
  refuseIf(
    lists.some(isStdin) && operands.some(isStdin),
    'standard input cannot be both a list and a log',
  );

  const paths = [...operands];
  for (const list of lists) {
    const names = split2(endWithNul ? '\0' : /\r?\n/, (name) => name || undefined, {
      maxLength: MAX_NAME_LENGTH,
    });
    const collect = async () => {
      for await (const name of names) {
        refuseIf(name.includes('\0'), `the names in ${list} end with NUL, so pass -0`);
        paths.push(name === '-' ? './-' : name);
      }
    };
    await pipeline(isStdin(list) ? process.stdin : createReadStream(list), names, collect).catch(
      (error) => {
        throw failure('input', `cannot read the list ${list}`, error);
      },
    );
  }
  return paths;
}
