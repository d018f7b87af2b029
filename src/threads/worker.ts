import { createRequire } from 'node:module';
import { type MessagePort, workerData } from 'node:worker_threads';
import { type Job, prepareToMoveMemory } from './pool.js';

prepareToMoveMemory();
const port: MessagePort = workerData;
const load = createRequire(import.meta.url);

port.on('message', ({ module, input }) => {
  const job: Job<unknown, unknown> = load(module).job;
  const result = job.run(input);
  port.postMessage(result, job.memoryOf(result));
});
port.postMessage('ready');
