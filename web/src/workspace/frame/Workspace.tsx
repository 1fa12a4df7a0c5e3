import './frame.css';
import { type KeyboardEvent, type ReactNode, Suspense, useId, useState } from 'react';
import { load, save } from '../../lib/saved';
import { Loading } from '../../ui/Loaded';
import { type Place, TABS } from './tabs';

const KEY = 'workspace-tab';
const ARROWS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

interface Props extends Place {
  isProject: boolean;
  /** Buttons, which go beside the tabs. */
  children?: ReactNode;
}

export function Workspace({ isProject, children, ...place }: Props) {
  const id = useId();
  const tabs = TABS.filter((tab) => isProject || tab.withoutProject);
  // The last is the one that shows.
  const [visited, setVisited] = useState(() => [
    (tabs.find(({ name }) => name === load<string>(KEY)) ?? tabs[0])?.name,
  ]);
  const current = visited.at(-1);

  function show(name: string) {
    setVisited([...visited.filter((other) => other !== name), name]);
    save(KEY, name);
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
        .map(({ name, View }) => (
          <div key={name} role="tabpanel" aria-labelledby={id + name} hidden={name !== current}>
            <Suspense fallback={<Loading />}>
              <View {...place} />
            </Suspense>
          </div>
        ))}
    </section>
  );
}
