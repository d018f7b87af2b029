import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ScratchFile } from '../../src/output/scratch.js';
import { readAll, runEngine } from '../support/engine.js';
import { instantOf, linesOf, record } from '../support/logs.js';

const RUNS = {
  seed: Number(process.env.SEED ?? 20240310),
  numRuns: Number(process.env.RUNS ?? 300),
};

const step = fc.record({
  gap: fc.oneof({ weight: 20, arbitrary: fc.nat(2) }, { weight: 1, arbitrary: fc.nat(9000) }),
  shift: fc.oneof(
    { weight: 30, arbitrary: fc.constant(0) },
    { weight: 5, arbitrary: fc.integer({ min: -8, max: 0 }) },
    { weight: 1, arbitrary: fc.integer({ min: -5000, max: 5000 }) },
  ),
  millisecond: fc.option(fc.integer({ min: 100, max: 999 }), { freq: 2 }),
  kind: fc.constantFrom(...Array(12).fill('record'), 'crlf', 'long', 'junk', 'blank'),
});

const logs = (zones) =>
  fc
    .array(
      fc.record({
        steps: fc.array(step, { maxLength: 120, size: 'max' }),
        zone: fc.constantFrom(...zones),
        hasFinalNewline: fc.boolean(),
      }),
      { minLength: 1, maxLength: 6 },
    )
    .map((files) => files.map(textOf));

function textOf({ steps, zone, hasFinalNewline }, file) {
  let now = 0;
  const lines = steps.map(({ gap, shift, millisecond, kind }, index) => {
    now += gap;
    if (kind === 'blank') return '\n';
    if (kind === 'junk') return `junk ${file} ${index}\n`;
    const path = `/${file}/${index}/\xe9${kind === 'long' ? 'x'.repeat(700) : ''}`;
    const line = record(now + shift, path, zone);
    const fraction = millisecond && file % 2 ? `.${millisecond}` : '';
    return line
      .replace(` ${zone}`, `${fraction} ${zone}`)
      .replace('\n', kind === 'crlf' ? '\r\n' : '\n');
  });
  return hasFinalNewline ? lines.join('') : lines.join('').trimEnd();
}

const ZONES = ['+0000', '-0700', '+0330', '+0100'];
const reading = fc.record({
  blockSize: fc.constantFrom(1, 3, 17, 64, 300, 4096, 65_536),
  pace: fc.constantFrom(5, 100, Infinity),
});

async function recordsOf(texts) {
  return (await readAll(texts)).filter(({ time }) => time !== undefined);
}

const inOrder = (records) => records.toSorted((a, b) => a.time - b.time);
const joined = (records) => records.map(({ text }) => text).join('');

/** The most lines that sort between any line and the newest earlier line of its file. */
function worstLateness(records) {
  const ranks = new Map(inOrder(records).map((line, rank) => [line, rank]));
  const newest = [];
  let worst = 0;
  for (const line of records) {
    const rank = ranks.get(line);
    worst = Math.max(worst, (newest[line.input] ?? -1) - rank - 1);
    newest[line.input] = Math.max(newest[line.input] ?? -1, rank);
  }
  return worst;
}

test('nothing is lost or altered, whatever the window', async () => {
  const property = fc.asyncProperty(logs(ZONES), fc.nat(20), reading, async (texts, size, how) => {
    const { output, rejected } = await runEngine(texts, { ...how, bufferSize: size, zone: 'keep' });
    const lines = await readAll(texts);
    const records = lines.filter(({ time }) => time !== undefined);
    const junk = lines.filter(({ time }) => time === undefined);
    expect(linesOf(output).sort()).toEqual(records.map(({ text }) => text).sort());
    expect(rejected.map(({ name, line, text }) => `${name}:${line}:${text}\n`).sort()).toEqual(
      junk.map(({ input, number, text }) => `${input}:${number}:${text}`).sort(),
    );
  });
  await fc.assert(property, RUNS);
});

test('the smallest window that covers the latest line gives the stable sort', async () => {
  const property = fc.asyncProperty(logs(ZONES), reading, async (texts, how) => {
    const records = await recordsOf(texts);
    const bufferSize = Math.max(1, worstLateness(records));
    const { output, notices } = await runEngine(texts, { ...how, bufferSize, zone: 'keep' });
    expect(output).toBe(joined(inOrder(records)));
    expect(notices.filter(({ kind }) => kind === 'late')).toEqual([]);
  });
  await fc.assert(property, RUNS);
});

test('disorder in the output is reported, and the suggested window cures it', async () => {
  const property = fc.asyncProperty(logs(['+0000']), reading, async (texts, how) => {
    const sorted = joined(inOrder(await recordsOf(texts)));
    const { output, notices } = await runEngine(texts, { ...how, bufferSize: 1 });
    const late = notices.find(({ kind }) => kind === 'late');
    expect(late === undefined).toBe(output === sorted);
    if (!late) return;
    const again = await runEngine(texts, { ...how, bufferSize: late.windowNeeded });
    expect(again.output).toBe(sorted);
  });
  await fc.assert(property, RUNS);
});

test('without a window it is the plain k-way merge', async () => {
  const property = fc.asyncProperty(logs(ZONES), reading, async (texts, how) => {
    const records = await recordsOf(texts);
    const queues = texts.map((_, input) => records.filter((line) => line.input === input));
    const merged = records.map(() => {
      const waiting = queues.filter((queue) => queue.length > 0);
      return waiting.reduce((best, queue) => (queue[0].time < best[0].time ? queue : best)).shift();
    });
    const { output } = await runEngine(texts, { ...how, bufferSize: 0, zone: 'keep' });
    expect(output).toBe(joined(merged));
  });
  await fc.assert(property, RUNS);
});

test('restating changes no instant and nothing but the stamp', async () => {
  const gist = (line) => `${instantOf(line)} ${line.replace(/\[.*\]/, '')}`;
  const property = fc.asyncProperty(
    logs(['+0000', '-0700', '+0330']),
    reading,
    async (texts, how) => {
      const lines = linesOf((await runEngine(texts, how)).output);
      expect(lines.map(gist)).toEqual(
        inOrder(await recordsOf(texts)).map(({ text }) => gist(text)),
      );
      expect(new Set(lines.map((line) => /[+-]\d{4}\]/.exec(line)[0])).size).toBeLessThan(2);
    },
  );
  await fc.assert(property, RUNS);
});

test('-d gives the same lines at every block size', async () => {
  const property = fc.asyncProperty(logs(['+0000']), reading, async (texts, how) => {
    const hosted = texts.map((text) => text.replace(/^192/gm, 'WWW.Example.com 192'));
    const expected = joined(inOrder(await recordsOf(texts)));
    const { output } = await runEngine(hosted, { ...how, domains: true });
    expect(output).toBe(expected.replaceAll('"GET ', '"GET http://www.example.com'));
  });
  await fc.assert(property, RUNS);
});

test('an exact merge is the stable sort, however often it spills', async () => {
  const property = fc.asyncProperty(logs(ZONES), reading, async (texts, how) => {
    const scratch = new ScratchFile();
    const { output } = await runEngine(texts, { ...how, scratch, zone: 'keep' });
    scratch.close();
    expect(output).toBe(joined(inOrder(await recordsOf(texts))));
  });
  await fc.assert(property, RUNS);
});

test('dedupe keeps each line as often as its richest input has it', async () => {
  const line = fc
    .tuple(fc.nat(6), fc.nat(3))
    .map(([second, path]) => record(second, '/'.repeat(path)));
  const inputs = fc.array(fc.array(line, { maxLength: 40, size: 'max' }), { maxLength: 4 });
  const property = fc.asyncProperty(inputs, reading, async (files, how) => {
    const countIn = (lines, wanted) => lines.filter((other) => other === wanted).length;
    const ordered = linesOf((await runEngine(files, { ...how, dedupe: true })).output);
    const unordered = linesOf(
      (await runEngine(files, { ...how, dedupe: true, bufferSize: 0 })).output,
    );
    for (const wanted of new Set(files.flat())) {
      const most = Math.max(...files.map((lines) => countIn(lines, wanted)));
      expect(countIn(ordered, wanted)).toBe(most);
      expect(countIn(unordered, wanted)).toBeGreaterThanOrEqual(most);
    }
  });
  await fc.assert(property, RUNS);
});
