const COMPRESSION = /\.(?:gz|zst|xz|bz2)$/;
/** A count or a date, at the end or before `.log`. A count after a digit may be part of an address. */
const ROTATION =
  /(?:\.(?:old|\d+)$|(?<!\d)\.\d+(?=\.log$)|[-._]\d{4}-?\d\d-?\d\d[-\d_T]*(?:\.backup)?(?=$|\.log$))/;

/** A log's path without what rotation adds: `.1`, `-20240310`, `.gz` and the like. */
export function unrotated(path: string): string {
  return path.replace(COMPRESSION, '').replace(ROTATION, '');
}
