import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { blockOf } from '../bytes/block.js';
import { failure, MergeError } from '../errors.js';
import { StampReader } from '../time/stamp-reader.js';
import { UTC } from '../time/zone.js';
import { MiB } from '../units.js';
import { FilePath } from './file-path.js';

type Chunk = Uint8Array | string;

/** A path, a `file:` URL, a log's bytes, or a stream of its bytes, its text or its lines. */
export type Source = string | URL | Uint8Array | AsyncIterable<Chunk> | Generator<Chunk>;

/** Several sources, or just one. */
export type Sources = Source | Iterable<Source>;

/** No line is longer, so text that goes on without a newline must be a list of lines. */
const MAX_UNDECIDED = 16 * MiB;

/** Checks what a caller has passed, and brings it into two forms. */
export function listSources(sources: Sources | FilePath[]): (FilePath | Readable)[] {
  const isList =
    has(sources, Symbol.iterator) &&
    !(sources instanceof Uint8Array || has(sources, Symbol.asyncIterator));
  return (isList ? [...(sources as Iterable<unknown>)] : [sources]).map((source, index) => {
    if (source instanceof FilePath || source instanceof Readable) return source;
    if (typeof source === 'string' || source instanceof URL) return FilePath.of(pathFrom(source));
    if (source instanceof Uint8Array) return Readable.from([source]);
    if (has(source, Symbol.asyncIterator) || has(source, 'next'))
      return Readable.from(source as AsyncIterable<Chunk>);
    throw new MergeError('usage', `source ${index + 1} is not a path, a file: URL or a stream`);
  });
}

export function pathFrom(given: string | URL): string {
  if (typeof given === 'string' && !isUrl(given)) return given;
  try {
    return fileURLToPath(given);
  } catch (error) {
    // Not repeated, since a URL may hold a password.
    throw failure('usage', 'a path or a file: URL is needed', error);
  }
}

export function isUrl(text: string): boolean {
  return /^[a-z][-+a-z\d]+:\/\//i.test(text);
}

function has(value: unknown, member: PropertyKey): boolean {
  return typeof value === 'object' && value !== null && member in value;
}

/**
 * A stream's bytes. Strings in object mode are either pieces of text, which show a newline sooner
 * or later, or lines without their ends, of which the second has a timestamp of its own.
 */
export async function* bytesFrom(stream: Readable): AsyncGenerator<Uint8Array> {
  let ending = stream.readableObjectMode ? undefined : '';
  const undecided = new UndecidedText();
  for await (const chunk of stream) {
    if (typeof chunk !== 'string' && !(chunk instanceof Uint8Array))
      throw new MergeError('usage', 'a stream among the sources gives neither bytes nor text');
    ending ??= typeof chunk === 'string' ? undecided.judge(chunk) : '';
    if (ending === undefined) continue;
    if (undecided.items.length > 0) yield undecided.take(ending);
    yield typeof chunk === 'string' ? Buffer.from(chunk + ending) : chunk;
  }
  yield undecided.take('\n');
}

class UndecidedText {
  readonly items: string[] = [];
  private length = 0;
  private stamps = 0;

  /** What ends each item, if this one settles that. Otherwise it is kept. */
  judge(item: string): string | undefined {
    if (item.includes('\n')) return '';
    this.length += item.length + 1;
    if (new StampReader(UTC).read(blockOf(item), 0, item.length)) this.stamps++;
    if (this.stamps > 1 || this.length > MAX_UNDECIDED) return '\n';
    this.items.push(item);
    return undefined;
  }

  take(ending: string): Buffer {
    const items = this.items.splice(0);
    return Buffer.from(items.map((item) => item + ending).join(''));
  }
}
