import { fstatSync } from 'node:fs';
import { refuseIf } from '../errors.js';
import type { OutputIdentity } from '../input/open.js';
import { identityOf } from '../input/regular-file.js';
import { isUrl } from '../input/sources.js';
import { gzippedIfNamedSo, isNamedGzip } from './gzip-sink.js';
import { pump } from './pump.js';
import {
  isWrittenInPlace,
  openSink,
  type Sink,
  STDOUT,
  standardOutput,
  statOutput,
  WholeFile,
} from './sink.js';

/** What knows, once the last piece has been made, whether the result is fit to replace a file. */
interface Checkable {
  throwIfUnusable(consequence: string): void;
}

/** One stream of output: the file at a path, or else standard output. */
export class Destination {
  /** Set for a regular file, which could be among the inputs. */
  readonly identity: OutputIdentity | undefined;
  private readonly path: string | undefined;
  private sink: Sink | undefined;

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
  }

  get isStdout(): boolean {
    return this.path === undefined;
  }

  /** Writes all of a job's pieces. A file appears only if every input was read to its end. */
  async write(pieces: AsyncIterable<Uint8Array[]>, job: Checkable): Promise<void> {
    const { path } = this;
    try {
      this.sink = path ? await openSink(path) : standardOutput();
      const sink = await gzippedIfNamedSo(path ?? '', this.sink);
      await pump(pieces, sink.write);
      if (this.sink instanceof WholeFile) {
        job.throwIfUnusable(
          `${path} was not written; redirect the output to keep what can be read`,
        );
      }
      await sink.commit();
    } finally {
      this.discard();
    }
  }

  discard(): void {
    this.sink?.discard();
  }
}
