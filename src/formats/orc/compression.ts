export const COMPRESSIONS = ['none', 'snappy', 'zstd'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

export const CHUNK_SIZE = 256 * 1024;
const HEADER_LENGTH = 3;
/** The fastest regular level. Higher ones gain little on columns that dictionaries have shrunk. */
const ZSTD_LEVEL = 1;

export interface Codec {
  /** The format's number for it. */
  readonly kind: number;
  readonly compress?: (chunk: Uint8Array) => Uint8Array;
}

/** A second `init` would swap the module's memory under an export that is running. */
let zstdReady: Promise<void> | undefined;

export async function loadCodec(compression: Compression): Promise<Codec> {
  if (compression === 'none') return { kind: 0 };
  if (compression === 'snappy')
    return { kind: 2, compress: (await import('hysnappy')).snappyCompressor() };
  const zstd = await import('@bokuweb/zstd-wasm');
  zstdReady ??= zstd.init();
  await zstdReady;
  return { kind: 5, compress: (chunk) => zstd.compress(chunk, ZSTD_LEVEL) };
}

/** A stream as it is stored: in chunks that can each be decompressed alone. */
export class StoredStream {
  readonly parts: Uint8Array[] = [];
  length = 0;
  private readonly chunkStarts: number[] = [];

  constructor(
    raw: Uint8Array,
    private readonly codec: Codec,
  ) {
    for (let start = 0; start < raw.length; start += CHUNK_SIZE) {
      const chunk = raw.subarray(start, start + CHUNK_SIZE);
      const compressed = codec.compress?.(chunk) ?? chunk;
      const isOriginal = compressed.length >= chunk.length;
      const body = isOriginal ? Buffer.from(chunk) : compressed;
      this.chunkStarts.push(this.length);
      if (codec.compress) {
        const header = Buffer.alloc(HEADER_LENGTH);
        header.writeUIntLE(2 * body.length + Number(isOriginal), 0, HEADER_LENGTH);
        this.add(header);
      }
      this.add(body);
    }
    this.chunkStarts.push(this.length);
  }

  /** How a row index says where a byte of the raw stream is. */
  positionOf(offset: number): number[] {
    if (!this.codec.compress) return [offset];
    return [this.chunkStarts[Math.floor(offset / CHUNK_SIZE)], offset % CHUNK_SIZE];
  }

  private add(part: Uint8Array): void {
    this.parts.push(part);
    this.length += part.length;
  }
}
