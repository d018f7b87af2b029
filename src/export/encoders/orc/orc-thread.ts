import { parentPort, workerData } from 'node:worker_threads';
import { loadCodec } from './compression.js';
import { OrcEncoder } from './orc-encoder.js';
import { type PackedCells, type ThreadSettings, unpack } from './thread-messages.js';

const { columns, compression }: ThreadSettings = workerData;
const encoder = new OrcEncoder(columns, await loadCodec(compression));

// Each message is cells, or null for the end, and is answered with the bytes that it has led to.
parentPort?.on('message', (packed: PackedCells | null) => {
  if (packed) encoder.add(unpack(packed), 0, packed.count);
  else encoder.finish();
  const parts = encoder.take();
  parentPort?.postMessage(parts.length > 0 ? Buffer.concat(parts) : undefined);
});
