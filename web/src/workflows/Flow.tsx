// A workflow's steps as a drawing, with how each stands if it is running.
import type { WorkflowOutlineStep as Step, WorkflowStep } from '../api/types';
import { Diagram, type DiagramEdge, type DiagramNode } from '../diagram/Diagram';
import { STATUSES } from '../ui/Status';

/** An edge that still needs the step that comes next. */
type Exit = Omit<DiagramEdge, 'to'>;

function edgesOf(outline: Step[]): DiagramEdge[] {
  const edges: DiagramEdge[] = [];
  const inside = (id: string | null, inElse = false) =>
    outline.filter(({ parent, in_else }) => parent === id && in_else === inElse);
  const chain = (steps: Step[], entries: Exit[]) => steps.reduce(enter, entries);

  function enter(entries: Exit[], { id, kind }: Step): Exit[] {
    edges.push(...entries.map((entry) => ({ ...entry, to: id })));
    if (kind === 'parallel') return inside(id).flatMap((step) => enter([{ from: id }], step));
    if (kind === 'branch')
      return [
        ...chain(inside(id), [{ from: id, label: 'yes' }]),
        ...chain(inside(id, true), [{ from: id, label: 'no' }]),
      ];
    const exits = chain(inside(id), [{ from: id }]);
    if (kind === 'repeat')
      edges.push(...exits.map(({ from }) => ({ from, to: id, label: 'again', dashed: true })));
    return exits;
  }

  chain(inside(null), []);
  return edges;
}

/** Of a step's runs, the first of these that any has speaks for them all. */
const PRESSING = ['failed', 'waiting', 'running', 'queued', 'cancelled', 'completed'] as const;

const TONES = {
  failed: 'bad',
  waiting: 'warm',
  running: 'busy',
  queued: '',
  cancelled: 'faint',
  completed: 'good',
} as const;

function standing({ kind, summary }: Step, runs?: WorkflowStep[]): Partial<DiagramNode> {
  const plain = { turn: 'An agent’s turn', approval: 'Your approval' }[kind as string] ?? summary;
  const status = PRESSING.find((wanted) => runs?.some((run) => run.status === wanted));
  if (!runs || !status) return { status: plain, tone: runs ? 'faint' : '' };
  const { name } = STATUSES[status];
  const tone = TONES[status];
  const done = runs.filter((run) => run.status === 'completed').length;
  return { status: runs.length > 1 ? `${name} (${done}/${runs.length})` : name, tone };
}

interface Props {
  outline: Step[];
  reached?: WorkflowStep[];
  selected?: string;
  onSelect?: (id: string) => void;
}

export function Flow({ outline, reached, ...selection }: Props) {
  const nodes = outline.map((step) => ({
    id: step.id,
    label: step.id,
    square: step.kind !== 'turn',
    ...standing(
      step,
      reached?.filter((run) => run.step === step.id),
    ),
  }));
  const tones = new Map(nodes.map(({ id, tone }) => [id, tone]));
  const edges = edgesOf(outline).map((edge) => ({
    ...edge,
    active: !edge.dashed && tones.get(edge.to) === 'busy' && tones.get(edge.from) !== 'faint',
  }));
  return <Diagram label="Its steps" relation="Then" nodes={nodes} edges={edges} {...selection} />;
}
