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

/** Marks the edges that these messages took. */
function withTraffic({ edges, ends }: ReturnType<typeof outline>, newestFirst: Message[]) {
  const drawn = new Map<string, DiagramEdge>(edges);
  for (const { id, from, to, status } of [...newestFirst].reverse()) {
    const taken = ends(from ?? undefined, to);
    const edge = drawn.get(keyOf(taken));
    const active = edge?.active === true || status === 'running';
    if (edge) drawn.set(keyOf(taken), { ...edge, pulse: id, active });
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
          edges={withTraffic(shape, messages)}
          onSelect={onSelect}
        />
      )}
      {(unfolded || isFolded) && (
        <CheckField label="Draw every member of a group" value={unfolded} onValue={setUnfolded} />
      )}
    </>
  );
}
