import {
  appendFileSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { seededRandom } from '../../bench/generate.js';
import { exportTo } from '../../src/export.js';
import { CLFEXPORT, folderWith, start } from './commands.js';
import { combined } from './export.js';
import { nameOfLine, nameOfRow } from './histories.js';
import { START, times } from './logs.js';

/** Servers and their files. It knows which records each file has, and nothing of how logs are told apart. */
class World {
  clock = 0;
  names = 0;
  /** Each is `{ path, records, torn }`. Copies share their records; a link shares the list. */
  files = [];

  constructor(random) {
    this.below = (limit) => Math.floor(random() * limit);
    this.folder = folderWith();
    mkdirSync(join(this.folder, 'old'));
    this.servers = times(3, () => this.create(this.newPath(), []));
  }

  pick = (items) => items[this.below(items.length)];
  newPath = () => join(this.folder, this.pick(['', 'old']), `${this.below(99)}.${this.names++}`);
  get rotated() {
    return this.files.filter((file) => !this.servers.includes(file));
  }

  create(path, records) {
    const file = { path, records, torn: '' };
    writeFileSync(path, '', { flag: 'a' });
    this.files.push(file);
    return file;
  }

  /** Each has all but the last `tear` bytes written. */
  log(file, texts, tear = 0) {
    const bytes = texts.join('');
    appendFileSync(file.path, file.torn + bytes.slice(0, bytes.length - tear));
    file.records.push(...texts.map((text) => ({ text })));
    file.torn = bytes.slice(bytes.length - tear);
  }

  /** A copy of a few probes cannot be told from another server's. */
  isTelling = (records) => records.filter(({ text }) => !text.includes('health')).length >= 6;

  steps = [
    () => this.visit(1 + this.below(this.pick([3, 20, 400]))),
    () => this.visit(1 + this.below(9), 1 + this.below(60)),
    () => this.probe(),
    () => this.probe(),
    () => this.rotate(this.pick(this.servers)),
    () => {
      for (const server of [...this.servers]) this.rotate(server);
      this.probe();
    },
    () => this.compress(this.pick(this.rotated.filter(({ isSealed }) => !isSealed))),
    () =>
      this.copy(this.pick(this.files.filter((file) => !file.torn && this.isTelling(file.records)))),
    () => this.link(this.pick(this.rotated)),
    () => this.loseTail(this.pick(this.servers)),
  ];

  visit(count, tear) {
    const texts = times(count, () => combined(++this.clock - this.below(2), `/${this.clock}`));
    this.log(this.pick(this.servers), texts, tear);
  }

  probe() {
    const texts = times(1 + this.below(3), () => combined(++this.clock, '/health'));
    for (const server of this.servers) this.log(server, texts);
  }

  rotate(server) {
    this.log(server, []);
    const [own, path] = [server.path, this.newPath()];
    if (this.below(2)) renameSync(own, path);
    else copyFileSync(own, path);
    writeFileSync(own, '');
    server.path = path;
    this.servers[this.servers.indexOf(server)] = this.create(own, []);
  }

  compress(file) {
    if (!file) return;
    const path = this.newPath();
    writeFileSync(path, gzipSync(readFileSync(file.path)));
    rmSync(file.path);
    Object.assign(file, { path, isSealed: true });
  }

  copy(file) {
    if (!file) return;
    const copy = this.create(this.newPath(), [...file.records]);
    copyFileSync(file.path, copy.path);
    copy.isSealed = file.isSealed;
  }

  link(file) {
    if (!file) return;
    file.isSealed = true;
    linkSync(file.path, this.newPath());
  }

  loseTail(server) {
    const kept = server.records.slice(0, -1 - this.below(this.pick([5, 300])));
    if (!this.isTelling(kept)) return;
    truncateSync(server.path, kept.map(({ text }) => text).join('').length);
    Object.assign(server, { records: kept, torn: '' });
    this.clock += 5;
  }

  get paths() {
    const entries = readdirSync(this.folder, { recursive: true }).filter((name) => name !== 'old');
    const ranked = entries.sort().map((name) => [this.below(1000), join(this.folder, name)]);
    return ranked.sort(([a], [b]) => a - b).map(([, path]) => path);
  }

  get wholeRecords() {
    return this.files.flatMap(({ records, torn }) => (torn ? records.slice(0, -1) : records));
  }
}

async function play(target, seed) {
  const world = new World(seededRandom(seed));
  const [certain, possible] = [new Set(), new Set()];
  const load = (options) => exportTo(world.paths, { ...target.options, ...options });
  const moment = () => new Date((START + world.below(world.clock + 1)) * 1000);
  const partialLoads = [
    () => load({ since: moment() }),
    () => load({ until: moment() }),
    async () => {
      const { child, exited } = start(CLFEXPORT, [
        ...target.args,
        '--batch-size',
        '2k',
        ...world.paths,
      ]);
      await Promise.race([exited, sleep(80 + world.below(120))]);
      child.kill('SIGKILL');
      await exited;
    },
  ];

  for (let round = 0; round < 8; round++) {
    for (let steps = world.below(8); steps >= 0; steps--) world.pick(world.steps)();
    for (const record of world.wholeRecords) possible.add(record);
    if (round < 7 && world.below(3) === 0) {
      await world.pick(partialLoads)();
      continue;
    }
    await Promise.all(
      times(world.pick([1, 1, 2]), () => load({ batchSize: world.pick([9e3, 1e6]) })),
    );
    for (const record of world.wholeRecords) certain.add(record);

    const [least, most] = [certain, possible].map((set) =>
      countsOf([...set].map(({ text }) => nameOfLine(text))),
    );
    const stored = countsOf((await target.rows()).map(nameOfRow));
    const counts = [...new Set([...most.keys(), ...stored.keys()])].map((name) => ({
      name,
      stored: stored.get(name) ?? 0,
      least: least.get(name) ?? 0,
      most: most.get(name) ?? 0,
    }));
    const wrong = counts.filter(({ stored, least, most }) => stored < least || stored > most);
    expect(wrong.slice(0, 5), `seed ${seed}, round ${round}`).toEqual([]);
  }
}

function countsOf(names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** For a long run, set `HISTORIES` to their number, and `SEED` to the first one's. */
export function testRandomHistories(freshTarget) {
  const { HISTORIES = 6, SEED = 1 } = process.env;
  test.each(times(Number(HISTORIES), (i) => Number(SEED) + i))('random history %i', (seed) =>
    play(freshTarget(), seed),
  );
}
