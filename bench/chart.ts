import type { Outcome } from './table.js';

const ROW = 26;
const LABELS = 190;
const BARS = 420;

/** Bars of wall time, the fastest on top, in colours that suit light and dark pages. */
export function chartOf({ benchmark, ours, peers }: Outcome, title: string): string {
  const entries = [
    { name: 'this clfmerge', seconds: ours.seconds, colour: '#1f883d' },
    ...benchmark.peers.flatMap(({ name }, index) => {
      const seconds = peers[index]?.seconds;
      return seconds === undefined || name.includes('sketch')
        ? []
        : { name, seconds, colour: '#8c959f' };
    }),
  ].sort((a, b) => a.seconds - b.seconds);
  const scale = BARS / Math.max(...entries.map(({ seconds }) => seconds));
  const rows = entries.map(({ name, seconds, colour }, index) => {
    const y = ROW * (index + 1) + 8;
    const width = Math.round(seconds * scale);
    return (
      `<text x="${LABELS - 8}" y="${y + 14}" text-anchor="end">${name}</text>` +
      `<rect x="${LABELS}" y="${y}" width="${width}" height="18" fill="${colour}"/>` +
      `<text x="${LABELS + width + 6}" y="${y + 14}">${seconds.toFixed(2)} s</text>`
    );
  });
  const size = `width="${LABELS + BARS + 70}" height="${ROW * (entries.length + 1) + 12}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#6e7781">
<title>${title}</title>
<text x="${LABELS}" y="18" font-weight="bold">${title}</text>
${rows.join('\n')}
</svg>
`;
}
