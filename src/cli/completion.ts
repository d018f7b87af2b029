import { type Command, type Flag, spellingsOf } from './flags.js';

/** A script for the shell to source. It holds the flags itself, so that Tab need not start Node. */
export function completionFor(command: Command, shell: 'bash' | 'zsh'): string {
  return shell === 'bash' ? forBash(command) : forZsh(command);
}

function forBash({ name, flags }: Command): string {
  const entries = Object.entries(flags);
  const offer = (words: readonly string[]) =>
    `COMPREPLY=($(compgen -W '${words.join(' ')}' -- "$2"))`;
  const choices = entries.flatMap(([key, flag]) =>
    flag.choices ? `    ${spellingsOf(key, flag).join('|')}) ${offer(flag.choices)} ;;` : [],
  );
  const spellings = entries.flatMap(([key, flag]) => spellingsOf(key, flag));
  return `_${name}() {
  case $3 in
${choices.join('\n')}
    *) if [[ $2 == -* ]]; then ${offer(spellings)}; fi ;;
  esac
}
complete -o default -F _${name} ${name}
`;
}

function forZsh({ name, flags }: Command): string {
  const specs = Object.entries(flags).flatMap(([key, flag]) =>
    spellingsOf(key, flag).map((spelling) => `    '${zshSpec(spelling, flag)}' \\`),
  );
  return `_${name}() {
  _arguments -s -S \\
${specs.join('\n')}
    '*:log file:_files'
}
compdef _${name} ${name}
`;
}

function zshSpec(spelling: string, { value, summary, choices, repeats }: Flag): string {
  const description = `[${summary.replace(/[[\]:]/g, '\\$&').replaceAll("'", '')}]`;
  if (!value) return spelling + description;
  const action = choices ? `(${choices.join(' ')})` : /FILE|LIST|PATH/.test(value) ? '_files' : ' ';
  const joint = spelling.startsWith('--') ? '=' : '+';
  return `${repeats ? '*' : ''}${spelling}${joint}${description}:${value.replaceAll(':', '\\:')}:${action}`;
}
