import { Readable } from 'node:stream';
import split2 from 'split2';
import { Engine } from '../../src/merge/engine.js';
import { bytesOf } from '../../src/merge/page.js';
import { instantOf } from './logs.js';

/** An input in memory, which gives at most `pace` bytes at a time, as a pipe may. */
export function inputOf(name, text, pace = Infinity) {
  const bytes = Buffer.from(text, 'latin1');
  const open = () => {
    let position = 0;
    return {
      async read(into, at, length) {
        const end = Math.min(bytes.length, position + Math.min(length, pace));
        const received = bytes.copy(into, at, position, end);
        position += received;
        return received;
      },
      close() {},
    };
  };
  return { name, peek: open, open };
}

/** Runs the engine over texts, reading each batch as late as its contract allows. */
export async function runEngine(texts, { pace = Infinity, ...settings } = {}) {
  const rejected = [];
  const notices = [];
  const engine = new Engine(
    texts.map((text, index) => inputOf(`${index}`, [text].flat().join(''), pace)),
    {
      onReject: ({ input, line, cause, text }) =>
        rejected.push({ name: input.name, line, cause, text: text.toString('latin1') }),
      onNotice: (notice) => notices.push(notice),
      ...settings,
    },
  );
  let output = '';
  let previous = [];
  for await (const batch of engine.batches()) {
    output += Buffer.concat(previous).toString('latin1');
    previous = batch.map(bytesOf);
  }
  output += Buffer.concat(previous).toString('latin1');
  return { output, rejected, notices, statistics: engine.statistics };
}

/** The plain way to read logs: every line as an object, in the order of the inputs. */
export async function readAll(texts) {
  const lines = [];
  for (const [input, text] of texts.entries()) {
    let number = 0;
    for await (const line of Readable.from([text]).pipe(split2())) {
      number++;
      if (line.trim()) lines.push({ input, number, text: `${line}\n`, time: instantOf(line) });
    }
  }
  return lines;
}
