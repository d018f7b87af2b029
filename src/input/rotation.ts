/** A log's path without what logrotate adds: `.1`, `-20240310`, `.gz` and the like. */
export function unrotated(path: string): string {
  return path
    .replace(/\.(?:gz|zst|xz|bz2)$/, '')
    .replace(/(?:\.\d{1,3}|[-._]\d{4}-?\d\d-?\d\d[-\d]*)$/, '');
}
