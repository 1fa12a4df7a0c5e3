import { Files, GitBranch, type LucideIcon, SquareTerminal } from 'lucide-react';
import { type ComponentType, lazy } from 'react';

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
}

export const TABS: Tab[] = [
  {
    name: 'Files',
    icon: Files,
    View: lazy(() => import('../files/FilesTab')),
    withoutProject: true,
  },
  { name: 'Git', icon: GitBranch, View: lazy(() => import('../git/GitTab')) },
  {
    name: 'Terminals',
    icon: SquareTerminal,
    View: lazy(() => import('../terminals/TerminalsTab')),
  },
];
