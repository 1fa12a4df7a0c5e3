import './diagram.css';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import { arrange, type Layout, NODE, type Outline } from './layout';
import type { DiagramEdge, DiagramNode, DiagramProps } from './types';

interface EdgeProps {
  edge: DiagramEdge;
  route: Layout['routes'][number];
  arrow: string;
}

function Edge({ edge, route, arrow }: EdgeProps) {
  const [firstPulse] = useState(edge.pulse);
  return (
    <g className={`diagram-edge ${edge.dashed ? 'dashed' : ''} ${edge.active ? 'active' : ''}`}>
      <path d={route.path} markerEnd={`url(#${arrow})`} />
      {edge.pulse !== undefined && edge.pulse !== firstPulse && (
        <path key={edge.pulse} className="diagram-pulse" d={route.path} pathLength={100} />
      )}
      {edge.label && <text {...route.middle}>{edge.label}</text>}
    </g>
  );
}

function Box({ node, selected, onSelect }: { node: DiagramNode } & Partial<DiagramProps>) {
  const box = {
    className: `diagram-node ${node.tone ?? ''} ${node.square ? 'square' : ''}`,
    title: node.status ? `${node.label}: ${node.status}` : node.label,
    children: (
      <>
        <strong>{node.label}</strong> {node.status && <span>{node.status}</span>}
      </>
    ),
  };
  if (node.href) return <Link href={node.href} {...box} />;
  if (!onSelect) return <div {...box} />;
  return (
    <button
      type="button"
      aria-pressed={selected === node.id}
      onClick={() => {
        onSelect(node.id);
      }}
      {...box}
    />
  );
}

/** For each node, in words, where its edges go. */
function describeEdges(edges: DiagramEdge[], labels: Map<string, string>) {
  const targets = new Map<string, string[]>();
  for (const { from, to, label } of edges) {
    const list = targets.get(from) ?? [];
    list.push(`${labels.get(to) ?? ''}${label ? ` (${label})` : ''}`);
    targets.set(from, list);
  }
  return targets;
}

/** Takes the outline as JSON, so that an equal one is not laid out again. */
function useLayout(outline: string) {
  return useMemo(() => arrange(JSON.parse(outline) as Outline), [outline]);
}

/** A drawing that is wider than its frame is scrolled to where it begins. Returns the frame's ref. */
function useFirstNodeInView(x = 0) {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    frame.current?.scrollTo({ left: x - frame.current.clientWidth / 2 });
  }, [x]);
  return frame;
}

export default function Drawing(props: DiagramProps) {
  const { label, nodes, direction = 'down', relation = 'Leads to', selected, onSelect } = props;
  const arrow = useId();
  const labels = new Map(nodes.map((node) => [node.id, node.label]));
  const edges = props.edges.filter(({ from, to }) => labels.has(from) && labels.has(to));
  const targets = describeEdges(edges, labels);

  const outline = JSON.stringify({
    ids: nodes.map(({ id }) => id),
    links: edges.map((edge) => [edge.from, edge.to, edge.label ?? '']),
    direction,
  } satisfies Outline);
  const { width, height, centres, routes } = useLayout(outline);
  const frame = useFirstNodeInView(centres[0]?.x);
  if (nodes.length === 0) return null;

  return (
    <div ref={frame} className="diagram" role="group" aria-label={label} tabIndex={0}>
      <div className="diagram-sheet" style={{ width, height }}>
        <svg aria-hidden style={{ width, height }}>
          <marker id={arrow} markerWidth={6} markerHeight={6} refX={5.5} refY={3} orient="auto">
            <path d="M0,0L6,3L0,6z" />
          </marker>
          {edges.map((edge, index) => {
            const route = routes[index];
            const key = JSON.stringify([edge.from, edge.to, edge.label]);
            return route && <Edge key={key} edge={edge} route={route} arrow={arrow} />;
          })}
        </svg>
        <ul>
          {nodes.map((node, index) => (
            <li key={node.id} style={{ ...NODE, left: centres[index]?.x, top: centres[index]?.y }}>
              <Box node={node} selected={selected} onSelect={onSelect} />
              {targets.has(node.id) && (
                <span className="diagram-words">
                  {relation} {targets.get(node.id)?.join(', ')}.
                </span>
              )}
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
