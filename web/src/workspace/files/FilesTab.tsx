import './files.css';
import { Plus } from 'lucide-react';
import { type KeyboardEvent, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { lazyPage } from '../../lib/lazy';
import { IconButton } from '../../ui/Button';
import { Menu } from '../../ui/Menu';
import { useKept } from '../frame/kept';
import type { Place } from '../frame/tabs';
import { FilesContext, type Spot, type Task } from './context';
import { Hits } from './Hits';
import { foldersAbove } from './paths';
import { TaskDialog } from './TaskDialog';
import { AddItems, Tree, Unsaved } from './Tree';

const OpenFile = lazyPage(() => import('../editor/OpenFile'));

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** The arrow keys go from row to row, and from the search box to the first. */
function walkRows(event: KeyboardEvent<HTMLElement>) {
  const step = STEPS[event.key];
  const stops = [
    ...event.currentTarget.querySelectorAll<HTMLElement>('input, .tree-row > :first-child'),
  ].filter((stop) => stop.offsetParent);
  const place = stops.findIndex((stop) => stop === event.target);
  if (!step || place < 0) return;
  event.preventDefault();
  stops[place + step]?.focus();
}

export default function FilesTab(place: Place) {
  const [spot, setSpot] = useKept<Spot | undefined>(place.folderId, 'file', undefined);
  const [unfolded, setUnfolded] = useKept<string[]>(place.folderId, 'unfolded', []);
  const [isAsked, setAsked] = useState(false);
  const [task, setTask] = useState<Task>();
  const [words, setWords] = useState('');
  const side = useRef<HTMLDivElement>(null);

  const reveal = (path: string) => setUnfolded([...new Set([...unfolded, ...foldersAbove(path)])]);
  const toggle = (path: string) =>
    setUnfolded(
      unfolded.includes(path) ? unfolded.filter((other) => other !== path) : [...unfolded, path],
    );

  function show(next: Spot | undefined) {
    const row = side.current?.querySelector<HTMLElement>('[aria-current]');
    // A narrow screen has no tree to take the focus until the file has gone.
    flushSync(() => {
      setAsked(true);
      setSpot(next);
    });
    if (next) reveal(next.path);
    else row?.focus();
  }

  /** What is added to a folder is to be seen there. */
  function begin(next: Task) {
    if (next.path && next.kind !== 'rename' && next.kind !== 'delete') reveal(`${next.path}/`);
    setTask(next);
  }

  return (
    <FilesContext value={{ ...place, spot, show, unfolded, toggle, isAsked, begin }}>
      <div className={`files ${spot ? 'has-file' : ''}`}>
        <div ref={side} className="files-side" onKeyDown={walkRows}>
          <div className="files-bar">
            <input
              className="control grow"
              type="search"
              aria-label="Search in files"
              placeholder="Search in files"
              value={words}
              onChange={(event) => setWords(event.target.value)}
            />
            {place.canWrite && (
              <Menu align="end" trigger={<IconButton small label="Add" icon={Plus} />}>
                <AddItems path="" />
              </Menu>
            )}
          </div>
          {words && <Hits words={words} />}
          <nav className="files-list" aria-label="Files" hidden={!!words}>
            <Unsaved />
            <Tree path="" />
          </nav>
        </div>
        <div className="files-main">
          {spot ? (
            <OpenFile key={spot.path} spot={spot} />
          ) : (
            <p className="files-blank soft">Choose a file to open it here.</p>
          )}
        </div>
      </div>
      {task && <TaskDialog {...task} onClose={() => setTask(undefined)} />}
    </FilesContext>
  );
}
