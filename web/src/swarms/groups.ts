// A group is the agents named BASE_1, BASE_2 and so on, or the one named BASE before it is scaled.

const baseOf = (name: string) => name.replace(/(?<=.)_[1-9]\d*$/, '');

/** The names in each group, by its base. */
export function groupsOf(agents: { name: string }[]) {
  const groups = new Map<string, string[]>();
  for (const { name } of agents) {
    const names = groups.get(baseOf(name)) ?? [];
    names.push(name);
    groups.set(baseOf(name), names);
  }
  return groups;
}
