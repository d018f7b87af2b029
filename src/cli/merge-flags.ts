import { parseZone } from '../clf/zone.js';
import { type Command, type Flags, wholeNumber } from './flags.js';

const A_ZONE = 'a zone such as UTC, +0200 or Europe/Berlin';

const flags = {
  bufferSize: {
    short: 'b',
    value: 'LINES',
    summary: 'size of the window that repairs disorder; 0 keeps the order of each file',
    detail:
      'By default the window holds 1000 lines or 100 for each open file, whichever is more, ' +
      'and as many more as fit in 32 MiB. Memory follows the lines really held.',
    parse: wholeNumber,
    expected: 'a whole number of lines',
  },
  domains: {
    short: 'd',
    summary: 'move the virtual host that starts a line into its request',
    detail:
      'The host is put in lower case, and "GET /x" becomes "GET http://host/x". A request with ' +
      'no path, or with a whole URL, only loses the host field. A line without one is untouched.',
  },
  zone: {
    value: 'ZONE',
    summary: 'restate every timestamp in UTC, +0200, Europe/Berlin...; "keep" never restates',
    detail: 'By default timestamps are restated only when the inputs mix zones.',
    parse: (text: string) => (text === 'keep' ? text : parseZone(text)),
    expected: `"keep" or ${A_ZONE}`,
  },
  assumeZone: {
    value: 'ZONE',
    summary: 'the zone of timestamps that have none',
    detail: 'By default, the zone of the first input that starts with one, or else UTC.',
    parse: parseZone,
    expected: A_ZONE,
  },
  verbose: { short: 'v', summary: 'show every rejected line, and a closing summary' },
  quiet: { short: 'q', summary: 'report nothing but errors' },
  help: { short: 'h', summary: 'show the options' },
  version: { summary: 'show the version' },
} as const satisfies Flags;

export const CLFMERGE: Command<typeof flags> = {
  name: 'clfmerge',
  summary: 'Merge web access logs by timestamp. A FILE of - is standard input.',
  flags,
};
