export function addTo<K, V>(lists: Map<K, V[]>, key: K, member: V): void {
  if (!lists.get(key)?.push(member)) lists.set(key, [member]);
}

export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/** A few at a time, so that one archive is inflated while another is looked at. */
export async function forEachAtOnce<T>(
  items: readonly T[],
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  const lane = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all([lane(), lane(), lane(), lane()]);
}
