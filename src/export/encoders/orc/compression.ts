import { describeError } from '../../../errors.js';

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

/** Its types come only with those of the browser. */
declare const WebAssembly: { Memory: new (size: { initial: number }) => object };

/** Once each: a second zstd `init` would swap the module's memory under an export that is running. */
const loaded: Partial<Record<Compression, Promise<Codec>>> = {};

export async function loadCodec(compression: Compression): Promise<Codec> {
  if (compression === 'none') return { kind: 0 };
  loaded[compression] ??= loadCompressor(compression);
  return loaded[compression];
}

async function loadCompressor(compression: 'snappy' | 'zstd'): Promise<Codec> {
  checkAddressSpace(compression);
  if (compression === 'snappy')
    return { kind: 2, compress: (await import('hysnappy')).snappyCompressor() };
  const zstd = await import('@bokuweb/zstd-wasm');
  await zstd.init();
  return { kind: 5, compress: (chunk) => zstd.compress(chunk, ZSTD_LEVEL) };
}

/**
 * Both codecs are WebAssembly, for whose memory V8 reserves 10 GB of addresses. The zstd package
 * would wait for ever if that failed, so we try first. V8 collects this one when it needs the room.
 */
function checkAddressSpace(compression: Compression): void {
  try {
    new WebAssembly.Memory({ initial: 1 });
  } catch (cause) {
    throw new Error(
      `${compression} needs about 12 GB of address space, which ulimit -v may forbid (${describeError(cause)}); ` +
        'set NODE_OPTIONS=--disable-wasm-trap-handler, raise the limit, or pass --compression none',
      { cause },
    );
  }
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
