import './frame.css';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from 'react';
import { Link } from 'wouter';
import { refresh } from '../../api/cache';
import { useKept } from './kept';
import { type Place, TABS } from './tabs';

const ARROWS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

interface Props extends Place {
  isProject: boolean;
  /** A task's worktree, which has the task's id, and whose files are then shown in place of the project's. */
  treeId?: string | null;
  /** Buttons, which go beside the tabs. */
  children?: ReactNode;
}

export function Workspace({ isProject, treeId, children, ...place }: Props) {
  const id = useId();
  const tabs = TABS.filter((tab) => isProject || tab.withoutProject);
  const { folderId } = place;
  const [wanted, setWanted] = useKept<string | undefined>(folderId, 'tab', undefined);
  const current = (tabs.find(({ name }) => name === wanted) ?? tabs[0])?.name;
  const [visited, setVisited] = useState([current]);
  if (!visited.includes(current)) setVisited([...visited, current]);

  // No hint tells of what is typed in a terminal, so each look at the files is a fresh one.
  useEffect(() => () => void refresh('folder', folderId), [folderId, current]);

  function show(name: string) {
    setWanted(name);
    document.getElementById(id + name)?.focus();
  }

  function onKeyDown({ key }: KeyboardEvent) {
    const step = ARROWS[key];
    const next =
      step && tabs.at((tabs.findIndex(({ name }) => name === current) + step) % tabs.length);
    if (next) show(next.name);
  }

  return (
    <section className="workspace" aria-label="Workspace">
      <div className="workspace-bar">
        <div className="workspace-tabs" role="tablist" onKeyDown={onKeyDown}>
          {tabs.map(({ name, icon: Icon }) => (
            <button
              key={name}
              id={id + name}
              role="tab"
              aria-selected={name === current}
              tabIndex={name === current ? 0 : -1}
              onClick={() => show(name)}
            >
              <Icon />
              {name}
            </button>
          ))}
        </div>
        {children}
      </div>
      {tabs
        .filter(({ name }) => visited.includes(name))
        .map(({ name, View, withoutProject, besideTree }) => (
          <div key={name} role="tabpanel" aria-labelledby={id + name} hidden={name !== current}>
            {treeId && (
              <p className="workspace-note">
                {besideTree} <Link href={`/tasks/${treeId}`}>See the task’s changes</Link>
              </p>
            )}
            {treeId && withoutProject ? (
              <View key={treeId} folderId={treeId} canWrite={false} />
            ) : (
              <View {...place} />
            )}
          </div>
        ))}
    </section>
  );
}
