export interface DiagramNode {
  id: string;
  label: string;
  /** A second line. It says in words what the tone says in colour. */
  status?: string;
  tone?: '' | 'busy' | 'good' | 'warm' | 'bad' | 'faint';
  /** Square corners, for what is not an agent. */
  square?: boolean;
  /** A page of the app. Without one, the node is a button if the diagram has onSelect. */
  href?: string;
}

/** One with an end that is not among the nodes is left out. */
export interface DiagramEdge {
  from: string;
  to: string;
  label?: string;
  dashed?: boolean;
  /** Work is going along it now. */
  active?: boolean;
  /** Each new value sends a dot along it: give it a count, or the last message's id. */
  pulse?: number | string;
}

export interface DiagramProps {
  /** Names it for screen readers. */
  label: string;
  nodes: DiagramNode[];
  edges: DiagramEdge[];
  direction?: 'down' | 'right';
  /** What a screen reader says before the nodes that a node points to. */
  relation?: string;
  selected?: string;
  onSelect?: (id: string) => void;
}
