// Where nodes and edges go.
import { Graph, layout } from '@dagrejs/dagre';

export const NODE = { width: 164, height: 54 };

// Layout time grows much faster than the edges do. Past this, only a tree of them is routed.
const MAX_ROUTED = 200;
const LABEL = { charWidth: 7, height: 18 };

interface Point {
  x: number;
  y: number;
}

export type Link = [from: string, to: string, label: string];

/** All that the layout depends on, so that a change of status moves nothing. */
export interface Outline {
  ids: string[];
  links: Link[];
  direction: 'down' | 'right';
}

export interface Layout {
  width: number;
  height: number;
  /** The centre of each node, and the route of each link, in the outline's order. */
  centres: Point[];
  routes: { path: string; middle: Point }[];
}

const between = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/** From the first point to the last, bending at those between. */
function curve(points: Point[]) {
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0) return `M${point.x},${point.y}`;
      if (!next) return index === 1 ? `L${point.x},${point.y}` : '';
      const end = index === points.length - 2 ? next : between(point, next);
      return `Q${point.x},${point.y} ${end.x},${end.y}`;
    })
    .join('');
}

/** Where the line from a node's centre towards a point leaves the node. */
function border(centre: Point, towards: Point) {
  const [x, y] = [towards.x - centre.x, towards.y - centre.y];
  const scale = Math.max(Math.abs(x) / (NODE.width / 2), Math.abs(y) / (NODE.height / 2), 1);
  return { x: centre.x + x / scale, y: centre.y + y / scale };
}

/** Nodes are wide, so a line out of the top or bottom of one would pass behind its neighbour. */
const sideToSide = (start: Point, points: Point[], end: Point) => [
  { x: start.x + NODE.width / 2, y: start.y },
  ...points.slice(1, -1),
  { x: end.x - NODE.width / 2, y: end.y },
];

/** From a node back to itself, round its top right corner. */
function loop({ x, y }: Point) {
  const [right, top] = [x + NODE.width / 2, y - NODE.height / 2];
  const path = `M${right - 30},${top}C${right - 30},${top - 22} ${right + 26},${top - 14} ${right},${top + 18}`;
  return { path, middle: { x: right, y: top - 18 } };
}

function firstIntoEachNode(links: Link[]) {
  const reached = new Set<string>();
  return links.filter(([, to]) => !reached.has(to) && reached.add(to));
}

export function arrange({ ids, links, direction }: Outline): Layout {
  // The library keeps names as an object's keys, where “constructor” would not be safe.
  const name = (id: string) => `node ${id}`;
  const graph = new Graph({ multigraph: true }).setGraph({
    rankdir: direction === 'down' ? 'TB' : 'LR',
    nodesep: 20,
    ranksep: 48,
    marginx: 16,
    marginy: 16,
  });
  for (const id of ids) graph.setNode(name(id), { ...NODE });
  const onward = links.filter(([from, to]) => from !== to);
  for (const [from, to, label] of onward.length > MAX_ROUTED ? firstIntoEachNode(onward) : onward) {
    const room = label ? { width: label.length * LABEL.charWidth, height: LABEL.height } : {};
    graph.setEdge(name(from), name(to), { ...room, labelpos: 'c' }, label);
  }
  layout(graph);

  const centre = (id: string) => graph.node(name(id)) as Point;
  const routes = links.map(([from, to, label]) => {
    const [start, end] = [centre(from), centre(to)];
    if (from === to) return loop(start);
    const routed = graph.edge(name(from), name(to), label) as
      (Partial<Point> & { points: Point[] }) | undefined;
    const middle = between(start, end);
    const points = routed?.points ?? [border(start, end), border(end, start)];
    const isRightward = direction === 'right' && start.x < end.x;
    return {
      path: curve(isRightward ? sideToSide(start, points, end) : points),
      middle: { x: routed?.x ?? middle.x, y: routed?.y ?? middle.y },
    };
  });
  const { width, height } = graph.graph() as { width: number; height: number };
  return { width, height, centres: ids.map(centre), routes };
}
