import type { Place, Sighting } from '../../input/which-log.js';
import { addTo } from './collections.js';
import type { Extent } from './extent.js';
import type { StoredLog } from './stored-log.js';

export function sightingOf({ extent, place }: StoredLog): Sighting {
  return { beginning: extent.beginning, place };
}

/** Finds, among thousands of logs that begin alike, the few that an input can be. */
export class Catalogue {
  private readonly index = new Map<string, StoredLog[]>();
  private readonly extents = new Map<string, Extent>();

  /** Also for a log that has grown or moved. */
  add(log: StoredLog): void {
    const labels = [...labelsOf(sightingOf(log)), labelOfPlace(log.place)];
    for (const label of labels)
      if (!this.index.get(label)?.includes(log)) addTo(this.index, label, log);
    for (const signature of log.signatures) this.extents.set(signature, log.extent);
  }

  addNew(log: StoredLog): void {
    addTo(this.index, `key ${log.extent.beginning.key}`, log);
    this.add(log);
  }

  readonly extentOf = (signature: string): Extent | undefined => this.extents.get(signature);

  withKey(key: string | undefined): readonly StoredLog[] {
    return this.index.get(`key ${key}`) ?? [];
  }

  /** Those with the same proof, or with the same key in the same file or under the same path. */
  like(seen: Sighting): StoredLog[] {
    return [...new Set(labelsOf(seen).flatMap((label) => this.index.get(label) ?? []))];
  }

  /** The newest log that has been found there, however it begins. */
  lastAt(place: Place): StoredLog | undefined {
    const logs = this.index.get(labelOfPlace(place));
    return logs?.reduce((a, b) => (a.partition > b.partition ? a : b));
  }
}

function labelOfPlace({ host, path }: Place): string {
  return `place ${host}\n${path}`;
}

function labelsOf({ beginning: { key, proof }, place: { file, host, path } }: Sighting): string[] {
  const labels = [
    proof && `proof ${proof}`,
    file && `file ${key} ${file}`,
    `path ${key} ${host} ${path}`,
  ];
  return labels.filter((label) => label !== undefined);
}
