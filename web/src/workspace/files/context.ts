import { createContext, use } from 'react';
import type { Place } from '../frame/tabs';

/** A file to show, and the line to go to. */
export interface Spot {
  path: string;
  line?: number;
}

export interface Task {
  kind: 'file' | 'folder' | 'upload' | 'rename' | 'delete';
  /** What it is done to, or in. */
  path: string;
}

interface Files extends Place {
  spot: Spot | undefined;
  show: (spot: Spot | undefined) => void;
  /** The folders that the tree shows open. */
  unfolded: string[];
  toggle: (folder: string) => void;
  /** Whether a person has just asked for the file, which then takes the focus. */
  isAsked: boolean;
  begin: (task: Task) => void;
}

export const FilesContext = createContext<Files | null>(null);

export function useFiles(): Files {
  const files = use(FilesContext);
  if (!files) throw new Error('Only the Files tab has files.');
  return files;
}
