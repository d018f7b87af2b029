import yargs, { type Argv } from 'yargs';
import { MergeError } from '../errors.js';
import {
  type Command,
  type Flag,
  type Flags,
  longName,
  spellingsOf,
  type Values,
} from './flags.js';
import { spellOut } from './getopt.js';

export function parseCommandLine<F extends Flags>(
  command: Command<F>,
  args: readonly string[],
): { values: Values<F>; operands: string[] } {
  const { options, operands } = spellOut(args, command.flags);
  const parsed = parserFor(command).parseSync(options);
  const values: Record<string, unknown> = {};
  for (const [key, flag] of Object.entries(command.flags)) {
    const given = parsed[longName(key)];
    if (given === undefined) continue;
    const all = [given]
      .flat()
      .map((text) => (flag.value ? parseValue(key, flag, String(text)) : true));
    values[key] = flag.repeats ? all : all.at(-1);
  }
  return { values: values as Values<F>, operands };
}

export async function helpFor(command: Command): Promise<string> {
  const help = await parserFor(command)
    .usage(`Usage: $0 [OPTION]... [FILE]...\n\n${command.summary}`)
    .epilogue(`The whole manual: man ${command.name}`)
    .wrap(80)
    .getHelp();
  // Summaries say what each flag takes, in better words than yargs's [string] and [boolean].
  return `${help.replace(/\s+\[(?:string|boolean)\]$/gm, '')}\n`;
}

function parserFor({ name, flags }: Command): Argv {
  const parser = yargs()
    .scriptName(name)
    .detectLocale(false)
    .help(false)
    .version(false)
    .exitProcess(false)
    .parserConfiguration({ 'camel-case-expansion': false });
  for (const [key, { short, value, summary }] of Object.entries(flags)) {
    parser.option(longName(key), {
      alias: short,
      type: value ? 'string' : 'boolean',
      describe: value ? `${value}: ${summary}` : summary,
    });
  }
  return parser;
}

function parseValue(key: string, flag: Flag, text: string): unknown {
  const { parse, choices, expected = `one of ${choices?.join(', ')}` } = flag;
  const value = parse ? parse(text) : choices ? choices.find((choice) => choice === text) : text;
  if (value !== undefined) return value;
  throw new MergeError('usage', `${spellingsOf(key, flag)[0]} needs ${expected}, not '${text}'`);
}
