import { join } from 'node:path';

/** Hidden from shell globs and from Spark. A kill can leave one behind, so `-r` ignores them. */
export const TEMPORARY_NAME = /^\.clfmerge-\w+\.tmp$/;

/** The name need not be secret: files are created exclusively. */
export function temporaryPathIn(folder: string): string {
  return join(folder, `.clfmerge-${Math.random().toString(36).slice(2)}.tmp`);
}
