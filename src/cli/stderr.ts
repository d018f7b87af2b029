import { writeSync } from 'node:fs';
import { systemCode } from '../errors.js';

const STDERR = 2;
const FLUSH_AT = 32 * 1024;
const CLEAR_LINE = '\r\x1b[K';
const NO_WRAP = '\x1b[?7l';
const WRAP = '\x1b[?7h';
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const CONTROLS = /[\0-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Standard error. It never fails, drops or reorders, whatever is or is not connected to it. */
export class Stderr {
  private waiting: Buffer[] = [];
  private waitingBytes = 0;
  private hasStatus = false;

  constructor(
    private readonly program: string,
    readonly isTerminal: boolean,
  ) {}

  /** Writes `program: message`, and then any text from a log, on one line. */
  say(message: string, logText: Buffer = Buffer.alloc(0)): void {
    this.showStatus('');
    const line = Buffer.concat([Buffer.from(`${this.program}: ${message}`), logText]);
    this.write(this.isTerminal ? Buffer.from(escapeControls(line.toString())) : line);
    this.write(Buffer.from('\n'));
  }

  /** Shows a line that the next output replaces. It is cut off rather than wrapped. */
  showStatus(text: string): void {
    if (text) this.write(Buffer.from(`${CLEAR_LINE}${NO_WRAP}${text}${WRAP}`));
    else if (this.hasStatus) this.write(Buffer.from(CLEAR_LINE));
    this.hasStatus = text !== '';
  }

  flush(): void {
    let rest = Buffer.concat(this.waiting);
    this.waiting = [];
    this.waitingBytes = 0;
    while (rest.length > 0) {
      try {
        rest = rest.subarray(writeSync(STDERR, rest));
      } catch (error) {
        if (systemCode(error) !== 'EAGAIN') return;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      }
    }
  }

  private write(bytes: Buffer): void {
    if (this.waiting.length === 0) queueMicrotask(() => this.flush());
    this.waiting.push(bytes);
    this.waitingBytes += bytes.length;
    if (this.waitingBytes >= FLUSH_AT) this.flush();
  }
}

/** Visitors choose what is in a log, and must not get to steer the terminal that shows it. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (control) =>
    Buffer.from(control).toString('hex').replace(/../g, '\\x$&'),
  );
}
