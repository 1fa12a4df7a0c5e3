import { Files, GitBranch, type LucideIcon, SquareTerminal } from 'lucide-react';
import type { ComponentType } from 'react';
import { lazyPage } from '../../lib/lazy';

/** The folder that a workspace shows. */
export interface Place {
  /** In a project, the project's id. */
  folderId: string;
  canWrite: boolean;
}

interface Tab {
  name: string;
  icon: LucideIcon;
  /** It fills a column that does not scroll, and stays mounted while other tabs show. */
  View: ComponentType<Place>;
  /** Otherwise it is offered only in projects. */
  withoutProject?: boolean;
  /** Says whose files these are, beside a chat that works in a task's worktree. */
  besideTree: string;
}

export const TABS: Tab[] = [
  {
    name: 'Files',
    icon: Files,
    View: lazyPage(() => import('../files/FilesTab')),
    withoutProject: true,
    besideTree: 'This is the task’s worktree, read-only.',
  },
  {
    name: 'Git',
    icon: GitBranch,
    View: lazyPage(() => import('../git/GitTab')),
    besideTree: 'This is the project’s folder, which lacks the task’s work until that is merged.',
  },
  {
    name: 'Terminals',
    icon: SquareTerminal,
    View: lazyPage(() => import('../terminals/TerminalsTab')),
    besideTree: 'A terminal that you open is in the project’s folder, not the task’s worktree.',
  },
];
