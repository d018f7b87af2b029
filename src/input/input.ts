/** What `ByteSource.read` gives when nothing is there yet but more may come. */
export const IDLE = -1;

export interface ByteSource {
  /** Reads up to `length` bytes to `into[at]`. Gives their number, 0 at the end, or `IDLE`. */
  read(into: Buffer, at: number, length: number): Promise<number>;
  close(): void;
  /** Set at the end if a last line without LF is to be left for another time. */
  readonly holdsLastLine?: boolean;
  /** Rejections up to this line are old news. */
  readonly reportedThrough?: number;
}

/** A log as the engine sees it. It is peeked at first, and opened when its time has come. */
export interface Input {
  readonly name: string;
  /** Whether it costs nothing until it is opened, and can be peeked far into without a wait. */
  readonly canRest?: boolean;
  /** The log's start, without using it up. May go idle before the log ends. */
  peek(): ByteSource;
  /** The whole log, once. */
  open(): ByteSource;
  /** For a file: whether its server may still add to it. */
  mayGrow?(): boolean;
}

/** Stands between an input and its reader. `id` is the input's number in the pages. */
export type Tap = (input: Input, id: number, bytes: ByteSource) => ByteSource;

/** What keeps a merge of live logs going. */
export interface Feed {
  /** Milliseconds for which a line waits for earlier ones. */
  readonly delay: number;
  /** Whether the user has asked for the end. */
  readonly isStopped: boolean;
  /** Whether further inputs can appear. */
  readonly isWatching: boolean;
  /** Waits until it is worth looking for new lines. */
  pause(): Promise<void>;
  /** The inputs that rotation has started since the last call. */
  discover(): Input[];
}
