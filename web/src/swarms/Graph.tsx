import { useInfiniteQuery } from '@tanstack/react-query';
import { useMemo, useState } from 'react';
import { Diagram, type DiagramEdge, type DiagramNode } from '../diagram/Diagram';
import { CheckField } from '../ui/Field';
import { groupsOf } from './groups';
import { type Member, type Message, messagesQuery, type Swarm } from './queries';
import { statusOf } from './status';

/** A larger group is drawn as one node, until the person asks for every member. */
const MAX_DRAWN = 6;

/** A node's id is its member's name or, for a group, its first member's. */
function outline({ agents, objects, topology }: Swarm, unfolded: boolean) {
  const single = (name: string) => ({ id: name, label: name, names: [name], square: false });
  const boxes = [
    ...[...groupsOf(agents)].flatMap(([base, names]) =>
      unfolded || names.length <= MAX_DRAWN
        ? names.map(single)
        : { ...single(names[0] ?? ''), label: `${base} × ${names.length}`, names },
    ),
    ...objects.map(({ name }) => ({ ...single(name), square: true })),
  ];
  const boxOf = new Map(boxes.flatMap(({ id, names }) => names.map((name) => [name, id])));
  const ends = (from?: string, to?: string) => ({
    from: boxOf.get(from ?? '') ?? '',
    to: boxOf.get(to ?? '') ?? '',
  });
  const edges = new Map(topology.map(([from, to]) => ends(from, to)).map((e) => [keyOf(e), e]));
  return { boxes, edges, ends };
}

const keyOf = ({ from, to }: DiagramEdge) => `${from} ${to}`;

/**
 * The ways that members have taken to built-in objects, which need no edge. They are remembered, so
 * that the drawing does not rearrange itself as messages grow old.
 */
function useShortcuts({ objects }: Swarm, messages: Message[] = []) {
  const [known, setKnown] = useState<string[]>([]);
  const builtIn = new Set(objects.flatMap(({ name, handler }) => (handler ? name : [])));
  const taken = messages.flatMap(({ from, to }) =>
    from && builtIn.has(to) ? keyOf({ from, to }) : [],
  );
  const all = [...new Set([...known, ...taken])];
  if (all.length > known.length) setKnown(all);
  return all.map((key) => key.split(' '));
}

/** The edges to draw, each marked with the last message that took it. */
function withTraffic(
  { edges, ends }: ReturnType<typeof outline>,
  shortcuts: string[][],
  newestFirst: Message[],
) {
  const drawn = new Map<string, DiagramEdge>(edges);
  for (const way of shortcuts.map(([from, to]) => ends(from, to)))
    if (!drawn.has(keyOf(way))) drawn.set(keyOf(way), { ...way, dashed: true });

  for (const { id, from, to, status } of [...newestFirst].reverse()) {
    const key = keyOf(ends(from ?? undefined, to));
    const edge = drawn.get(key);
    if (edge) drawn.set(key, { ...edge, pulse: id, active: edge.active || status === 'running' });
  }
  return [...drawn.values()];
}

interface Props {
  swarm: Swarm;
  members: Member[];
  onSelect: (name: string) => void;
}

export function Graph({ swarm, members, onSelect }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const shape = useMemo(() => outline(swarm, unfolded), [swarm, unfolded]);
  const messages = useInfiniteQuery(messagesQuery(swarm.id)).data?.pages[0]?.items;
  const shortcuts = useShortcuts(swarm, messages);
  const byName = new Map(members.map((member) => [member.name, member]));

  const nodes = shape.boxes.map(({ names, ...box }): DiagramNode => {
    const { text, tone } = statusOf(names.flatMap((name) => byName.get(name) ?? []));
    return { ...box, status: text, tone: tone === 'good' ? 'busy' : tone };
  });
  const isFolded = shape.boxes.some(({ names }) => names.length > 1);
  return (
    <>
      {/* Drawn only once the messages are there, so that old ones do not move. */}
      {messages && (
        <Diagram
          label="Members and edges"
          relation="Writes to"
          direction={unfolded ? 'right' : 'down'}
          nodes={nodes}
          edges={withTraffic(shape, shortcuts, messages)}
          onSelect={onSelect}
        />
      )}
      {(unfolded || isFolded) && (
        <CheckField label="Draw every member of a group" value={unfolded} onValue={setUnfolded} />
      )}
    </>
  );
}
