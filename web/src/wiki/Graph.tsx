import './wiki.css';
import { useQuery } from '@tanstack/react-query';
import { ZoomIn, ZoomOut } from 'lucide-react';
import { useMemo, useState } from 'react';
import { Link } from 'wouter';
import type { WikiGraph } from '../api/types';
import { placeOf } from '../knowledge/place';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Page } from '../ui/Page';
import { layOut } from './layout';
import { newPagePath } from './links';
import { graphQuery } from './queries';

const MARGIN = { x: 90, y: 45 };
const MAX_LABEL = 24;
const MAX_MISSING = 100;

interface Node {
  title: string;
  kind: string;
  degree: number;
}

export default function Graph() {
  const [zoomed, setZoomed] = useState(false);
  return (
    <Page
      title="Graph"
      intro="Each dot is a page, and each line a link. Rings are pages that nobody has written yet."
      back={{ href: '/wiki', label: 'Wiki' }}
      action={
        <Button small icon={zoomed ? ZoomOut : ZoomIn} onClick={() => setZoomed(!zoomed)}>
          {zoomed ? 'Show all' : 'Zoom in'}
        </Button>
      }
    >
      <Loaded query={useQuery(graphQuery)}>
        {(graph) => (
          <>
            {!graph.whole && <Notice>Only the pages that changed last are drawn.</Notice>}
            {graph.pages.length > 0 ? (
              <Drawing graph={graph} zoomed={zoomed} />
            ) : (
              <p className="soft">The wiki has no pages yet.</p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** A node's key is the path that it leads to. */
function arrange({ pages }: WikiGraph) {
  const nodes = new Map<string, Node>(
    pages.map(({ id, title, scope }) => [`/wiki/${id}`, { title, kind: scope, degree: 0 }]),
  );
  const links: [string, string][] = [];
  let lacksMissing = false;
  for (const page of pages)
    for (const { id, title } of page.links) {
      const path = id ? `/wiki/${id}` : newPagePath(title, placeOf(page));
      if (!id && !nodes.has(path) && nodes.size < pages.length + MAX_MISSING)
        nodes.set(path, { title, kind: 'missing', degree: 0 });
      const target = nodes.get(path);
      lacksMissing ||= !id && !target;
      if (!target || id === page.id) continue;
      target.degree++;
      links.push([`/wiki/${page.id}`, path]);
    }
  return { nodes, links, lacksMissing, points: layOut([...nodes.keys()], links) };
}

function span(values: number[], margin: number) {
  const least = Math.min(0, ...values) - margin;
  return { least, size: Math.max(0, ...values) + margin - least };
}

function Drawing({ graph, zoomed }: { graph: WikiGraph; zoomed: boolean }) {
  const { nodes, links, lacksMissing, points } = useMemo(() => arrange(graph), [graph]);
  const all = [...points.values()];
  const across = span(
    all.map(({ x }) => x),
    MARGIN.x,
  );
  const down = span(
    all.map(({ y }) => y),
    MARGIN.y,
  );
  return (
    <>
      {lacksMissing && <Notice>Only {MAX_MISSING} of the unwritten pages are drawn.</Notice>}
      <div className={`card wiki-graph ${zoomed ? '' : 'whole'}`} tabIndex={0}>
        <svg
          role="group"
          aria-label="Pages and their links"
          width={across.size}
          height={down.size}
          viewBox={`${across.least} ${down.least} ${across.size} ${down.size}`}
        >
          {links.map(([from, to], place) => {
            const [a, b] = [points.get(from), points.get(to)];
            return <line key={place} x1={a?.x} y1={a?.y} x2={b?.x} y2={b?.y} />;
          })}
          {[...nodes].map(([path, { title, kind, degree }]) => {
            const { x, y } = points.get(path) ?? { x: 0, y: 0 };
            const radius = Math.min(6 + 2 * Math.sqrt(degree), 18);
            return (
              <Link key={path} href={path} className={`node ${kind}`} aria-label={title}>
                <circle cx={x} cy={y} r={radius} />
                <text x={x} y={y + radius + 15}>
                  {title.length > MAX_LABEL ? `${title.slice(0, MAX_LABEL)}…` : title}
                </text>
              </Link>
            );
          })}
        </svg>
      </div>
    </>
  );
}
