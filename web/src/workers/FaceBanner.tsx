import './workers.css';
import { CornerLeftUp } from 'lucide-react';
import { Link } from 'wouter';
import type { Chat } from '../api/types';

type Face = NonNullable<Chat['face']>;

const FACES: Record<Face, [what: string, back: string, path: string]> = {
  worker: ['A worker’s chat.', 'Open the chat that sent it', '/chats/'],
  task: ['Work on a task.', 'Open its board', '/tasks?board='],
  swarm: ['A swarm member’s chat.', 'Open the swarm', '/swarms/'],
  room: ['An agent’s side of a room.', 'Open the room', '/rooms/'],
  workflow: ['A workflow’s step.', 'Open its run', '/workflows/runs/'],
};

/** Tops a chat that a graph of work made, and leads back to that. */
export default function FaceBanner({ face, graphId }: { face: Face; graphId: string }) {
  const [what, back, path] = FACES[face];
  return (
    <p className="face-banner row wrap">
      <CornerLeftUp />
      {what}
      <Link href={path + graphId}>{back}</Link>
    </p>
  );
}
