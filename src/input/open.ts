import { type BigIntStats, closeSync, createReadStream, fstatSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { describeError, MergeError } from '../errors.js';
import type { Observer } from '../merge/report.js';
import { Descriptors } from './descriptors.js';
import { FileInput } from './file-input.js';
import { identityOf, LogFile } from './log-file.js';
import { StreamInput } from './stream-input.js';

const STDIN = 0;
const STDIN_NAMES = new Set(['-', '/dev/stdin']);

export interface OpenSettings extends Observer {
  /** The identity of the file that the merge is written to, which must not feed itself. */
  readonly outputIdentity?: string;
}

/** The inputs of one merge, all opened before anything is written. */
export class OpenInputs {
  readonly inputs: (FileInput | StreamInput)[] = [];
  private readonly descriptors = new Descriptors();
  private hasStdin = false;

  constructor(
    paths: readonly string[],
    private readonly settings: OpenSettings,
  ) {
    const problems: string[] = [];
    for (const path of paths) {
      try {
        this.add(path);
      } catch (error) {
        problems.push(`cannot open ${path}: ${describeError(error)}`);
      }
    }
    if (problems.length > 0) {
      this.close();
      throw new MergeError('input', problems.join('\n'));
    }
    this.descriptors.ensureHeadroom();
  }

  close(): void {
    for (const input of this.inputs) input.close();
  }

  private add(path: string): void {
    const isStdin = STDIN_NAMES.has(path);
    const fd = isStdin ? STDIN : this.descriptors.open(path);
    let isKept = isStdin;
    try {
      const stats = fstatSync(fd, { bigint: true });
      const reason = this.reasonToSkip(stats, isStdin);
      if (reason) {
        this.settings.onNotice?.({ kind: 'skipped', name: path, reason });
      } else if (stats.isFile() && !isStdin) {
        this.inputs.push(new FileInput(new LogFile(path, fd, stats, this.descriptors)));
        isKept = true;
      } else {
        const stream = streamOf(fd, stats);
        this.inputs.push(new StreamInput(path, { chunks: stream, stop: () => stream.destroy() }));
        this.hasStdin ||= isStdin;
        isKept = true;
      }
    } finally {
      if (!isKept) closeSync(fd);
    }
  }

  private reasonToSkip(stats: BigIntStats, isStdin: boolean): string | undefined {
    if (stats.isDirectory()) return 'it is a directory';
    if (identityOf(stats) === this.settings.outputIdentity) return 'it is the output';
    if (isStdin && this.hasStdin) return 'standard input can be read only once';
    return undefined;
  }
}

function streamOf(fd: number, stats: BigIntStats): Readable {
  // A socket waits in the event loop. A file stream would tie up one of four threads per pipe.
  if (stats.isFIFO() || stats.isSocket()) return new Socket({ fd, writable: false });
  return createReadStream('', { fd, autoClose: fd !== STDIN });
}
