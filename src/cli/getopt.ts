import { MergeError } from '../errors.js';
import { type Flags, longName } from './flags.js';

/**
 * Spells getopt's forms out as `--name` and `--name=value`, and sets the operands apart. Left to
 * itself yargs reads `-oout` as four flags, `-0` as a number and `-d true` as one option.
 */
export function spellOut(args: readonly string[], flags: Flags) {
  const known = Object.entries(flags).map(([key, flag]) => ({ ...flag, long: longName(key) }));
  const options: string[] = [];
  const operands: string[] = [];
  let next = 0;

  const add = (spelling: string, attached: string | undefined): 'took value' | 'switch' => {
    const flag = known.find(({ long, short }) => [`--${long}`, `-${short}`].includes(spelling));
    if (!flag) throw new MergeError('usage', `unknown option ${spelling}`);
    if (!flag.value) {
      options.push(`--${flag.long}`);
      return 'switch';
    }
    const value = attached ?? args[next++];
    if (value === undefined) throw new MergeError('usage', `${spelling} needs a value`);
    // yargs takes one pair of quotes off a value, so it gets a pair of its own.
    options.push(`--${flag.long}="${value}"`);
    return 'took value';
  };

  while (next < args.length) {
    const arg = args[next++];
    if (arg === '--') return { options, operands: operands.concat(args.slice(next)) };
    if (arg.startsWith('--')) {
      const [spelling, value] = arg.split(/=(.*)/s);
      if (add(spelling, value) === 'switch' && value !== undefined) {
        throw new MergeError('usage', `${spelling} takes no value`);
      }
    } else if (arg.startsWith('-') && arg !== '-') {
      for (let at = 1; at < arg.length; at++) {
        if (add(`-${arg[at]}`, arg.slice(at + 1) || undefined) === 'took value') break;
      }
    } else {
      operands.push(arg);
    }
  }
  return { options, operands };
}
