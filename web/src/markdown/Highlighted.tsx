import type { RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import type { ReactNode } from 'react';

/** Colouring more than this would hold up the page while a reply streams. */
const LONGEST = 30_000;

const lowlight = createLowlight(common);

export default function Highlighted({ code, language }: { code: string; language: string }) {
  if (code.length > LONGEST || !lowlight.registered(language)) return code;
  return lowlight.highlight(language, code).children.map(render);
}

function render(node: RootContent, place: number): ReactNode {
  if (node.type === 'text') return node.value;
  if (node.type !== 'element') return null;
  const classes = node.properties.className as string[];
  return (
    <span key={place} className={classes.join(' ')}>
      {node.children.map(render)}
    </span>
  );
}
