import { createReadStream, existsSync, fstatSync, openSync } from 'node:fs';
import { refuseIf } from '../errors.js';
import { ChunkSource } from '../input/chunk-source.js';
import type { ByteSource } from '../input/input.js';
import type { OutputIdentity } from '../input/open.js';
import { identityOf } from '../input/regular-file.js';
import { isUrl } from '../input/sources.js';
import { MiB } from '../units.js';
import { gzippedIfNamedSo, isNamedGzip } from './gzip-sink.js';
import { pump } from './pump.js';
import { Rewrite } from './rewrite.js';
import {
  isWrittenInPlace,
  openSink,
  type Rewindable,
  type Sink,
  STDOUT,
  standardOutput,
  statOutput,
  WholeFile,
} from './sink.js';

const STDERR = 2;
/** The shell opens stdout for writing only. Linux lets us open it again. */
const STDOUT_AGAIN = '/proc/self/fd/1';

/** What makes the pieces. */
interface Producer {
  readonly fillsAllCores: boolean;
  /** For after the last piece: whether the result is fit to replace a file. */
  throwIfUnusable(consequence: string): void;
}

/** One stream of output: the file at a path, or else standard output. */
export class Destination {
  /** Set for a regular file, which could be among the inputs. */
  readonly identity: OutputIdentity | undefined;
  private readonly path: string | undefined;
  /** Set for a file that gets nothing but our bytes. */
  readonly rewindable: Rewindable | undefined;
  /** The reader of a pipe, or the compressor, takes a core. */
  readonly busyCores: number;
  /** The file that is being written, and the way to it, which may compress. */
  private file: Sink | undefined;
  private sink: Sink | undefined;
  private rewrite: Rewrite | undefined;
  private written = 0;
  private writing: Promise<void> | undefined;

  constructor(path: string | undefined, isFollowing: boolean | undefined) {
    refuseIf(isUrl(path ?? ''), '-o takes a path, not a URL; clfexport --to loads a database');
    refuseIf(path === '', 'the name of the output is empty');
    refuseIf(
      /\.(?:zst|xz|bz2)$/i.test(path ?? ''),
      '-o compresses only for .gz; pipe the output to other compressors',
    );
    this.path = path === '-' || path === '/dev/stdout' ? undefined : path;
    refuseIf(
      isFollowing &&
        this.path !== undefined &&
        (!isWrittenInPlace(this.path) || isNamedGzip(this.path)),
      '-o FILE needs the input to end, so it cannot go with --follow; redirect the output instead',
    );
    const stats = this.path ? statOutput(this.path) : fstatSync(STDOUT, { bigint: true });
    if (stats?.isFile()) this.identity = { identity: identityOf(stats), isStdout: !this.path };
    this.busyCores = Number(
      Boolean(stats?.isFIFO() || stats?.isSocket() || isNamedGzip(path ?? '')),
    );
    const isOursAlone = this.path
      ? !isWrittenInPlace(this.path)
      : stats?.isFile() &&
        stats.size === 0n &&
        identityOf(stats) !== identityOf(fstatSync(STDERR, { bigint: true })) &&
        existsSync(STDOUT_AGAIN);
    if (isOursAlone) this.rewindable = { rewind: (lead) => this.rewind(lead) };
  }

  get isStdout(): boolean {
    return this.path === undefined;
  }

  /** Writes all of a job's pieces. A file appears only if every input was read to its end. */
  async write(pieces: AsyncIterable<Uint8Array[]>, job: Producer): Promise<void> {
    try {
      await this.open(job.fillsAllCores);
      await pump(pieces, (buffers) => {
        this.written += buffers.reduce((sum, { length }) => sum + length, 0);
        this.writing = (this.rewrite ?? this.sink)?.write(buffers) as Promise<void>;
        return this.writing;
      });
      this.rewrite?.close();
      if (this.file instanceof WholeFile) {
        job.throwIfUnusable(
          `${this.path} was not written; redirect the output to keep what can be read`,
        );
      }
      await this.sink?.commit();
    } finally {
      this.discard();
    }
  }

  discard(): void {
    this.rewrite?.close();
    this.file?.discard();
  }

  private async open(isDirect = false): Promise<void> {
    this.file = this.path ? await openSink(this.path, { isDirect }) : standardOutput({ isDirect });
    this.sink = await gzippedIfNamedSo(this.path ?? '', this.file);
  }

  private async rewind(lead: number): Promise<ByteSource | undefined> {
    await this.writing;
    const { file, sink, path } = this;
    if (!file || !sink) return undefined;
    const old = file instanceof WholeFile ? file.temporary : STDOUT_AGAIN;
    if (sink === file) {
      this.rewrite = Rewrite.of(old, this.written, path ?? 'standard output', file.write, lead);
      return this.rewrite;
    }
    // Compressed bytes cannot be replaced in place, so they go to a second temporary file.
    await sink.flush?.();
    const compressed = createReadStream('', { fd: openSync(old, 'r') });
    file.discard();
    await this.open();
    const { gunzip } = await import('../input/gunzip.js');
    return new ChunkSource(() => gunzip({ pieces: compressed }, MiB), MiB);
  }
}
