import { createHash } from 'node:crypto';
import { type FileHandle, open } from 'node:fs/promises';
import { basename } from 'node:path';
import { gzippedIfNamedSo } from '../../../output/gzip-sink.js';
import type { Sink } from '../../../output/sink.js';
import { temporaryPathIn } from '../../../output/temporary.js';
import { descriptorWriter } from '../../../output/write.js';
import type { Encoder } from '../../encoders/encoder.js';
import type { Rows } from '../../table/rows.js';
import type { PartitionPattern } from './partition-pattern.js';

/** Rows come in order of time, so only those later than the window need a second open file. */
const MAX_OPEN = 16;
/** A file that has had no row for this many batches is closed, which frees its buffers. */
const MAX_IDLE_BATCHES = 64;

/** A finished file: its temporary name, and the path that it is to have within the folder. */
export type Move = readonly [temporary: string, path: string];

export interface PartitionSettings {
  readonly staging: string;
  readonly pattern: PartitionPattern;
  readonly suffix: string;
  readonly startFile: () => Encoder;
}

/** Writes rows into temporary files, one for each partition of time. */
export async function writePartitions(
  batches: Iterable<Rows>,
  settings: PartitionSettings,
): Promise<Move[]> {
  const { period } = settings.pattern;
  const files = new Map<string, PartitionFile>();
  const moves: Move[] = [];
  const finish = async (file: PartitionFile) => {
    moves.push(await file.finish());
    files.delete(file.stem);
  };
  try {
    for (const rows of batches) {
      for (let from = 0, to = 1; from < rows.count; from = to++) {
        const index = Math.floor(rows.times[from] / period);
        while (to < rows.count && Math.floor(rows.times[to] / period) === index) to++;
        const stem = settings.pattern.stemAt(rows.times[from]);
        if (!files.has(stem) && files.size === MAX_OPEN) await finish([...files.values()][0]);
        const file = files.get(stem) ?? (await PartitionFile.create(stem, settings));
        files.set(stem, file);
        await file.add(rows, from, to);
      }
      for (const file of files.values())
        if (++file.idleBatches > MAX_IDLE_BATCHES) await finish(file);
    }
    for (const file of files.values()) await finish(file);
    return moves;
  } finally {
    for (const file of files.values()) await file.handle.close();
  }
}

class PartitionFile {
  idleBatches = 0;
  private readonly hash = createHash('sha256');
  private readonly encoder: Encoder;
  private isEmpty = true;

  private constructor(
    readonly stem: string,
    private readonly temporary: string,
    readonly handle: FileHandle,
    private readonly sink: Sink,
    private readonly settings: PartitionSettings,
  ) {
    this.encoder = settings.startFile();
  }

  static async create(stem: string, settings: PartitionSettings): Promise<PartitionFile> {
    const temporary = temporaryPathIn(settings.staging);
    const handle = await open(temporary, 'wx');
    const plain = { write: descriptorWriter(handle.fd), commit: () => handle.sync(), discard() {} };
    return new PartitionFile(
      stem,
      temporary,
      handle,
      await gzippedIfNamedSo(settings.suffix, plain),
      settings,
    );
  }

  async add(rows: Rows, from: number, to: number): Promise<void> {
    // Different records can make the same bytes: two servers' health checks, say.
    if (this.isEmpty) this.hash.update(rows.recordName(from));
    this.isEmpty = false;
    this.idleBatches = 0;
    this.encoder.add(rows, from, to);
    await this.flush();
  }

  async finish(): Promise<Move> {
    this.encoder.finish();
    await this.flush();
    await this.sink.commit();
    await this.handle.close();
    return [
      basename(this.temporary),
      `${this.stem}_${this.hash.digest('hex').slice(0, 20)}${this.settings.suffix}`,
    ];
  }

  private async flush(): Promise<void> {
    const buffers = await this.encoder.take();
    for (const buffer of buffers) this.hash.update(buffer);
    if (buffers.length > 0) await this.sink.write(buffers);
  }
}
