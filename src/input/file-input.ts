import type { ByteSource, Input } from '../merge/input.js';
import type { LogFile } from './log-file.js';

/** A log in a regular file. It is simply read again after the peek. */
export class FileInput implements Input {
  readonly name: string;

  constructor(private readonly file: LogFile) {
    this.name = file.path;
  }

  peek(): ByteSource {
    return this.file.source();
  }

  open(): ByteSource {
    return { ...this.file.source(), close: () => this.close() };
  }

  close(): void {
    this.file.release();
  }
}
