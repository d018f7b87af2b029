/**
 * Stands in for string-width in the bundled commands. yargs measures only our help with it, which
 * is ASCII, and its Unicode tables would take longer to load than a small merge takes to run.
 */
export default function asciiWidth(text: string): number {
  return text.length;
}
