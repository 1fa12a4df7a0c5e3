import './files.css';
import { Plus } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { IconButton } from '../../ui/Button';
import { Loading } from '../../ui/Loaded';
import { Menu } from '../../ui/Menu';
import type { Place } from '../frame/tabs';
import { FilesContext, type Spot, type Task } from './context';
import { Hits } from './Hits';
import { TaskDialog } from './TaskDialog';
import { AddItems, Tree, Unsaved } from './Tree';

const OpenFile = lazy(() => import('../editor/OpenFile'));

export default function FilesTab(place: Place) {
  const [spot, show] = useState<Spot>();
  const [task, begin] = useState<Task>();
  const [words, setWords] = useState('');
  return (
    <FilesContext value={{ ...place, spot, show, begin }}>
      <div className={`files ${spot ? 'has-file' : ''}`}>
        <div className="files-side">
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
          <Suspense fallback={<Loading />}>
            {spot ? (
              <OpenFile key={spot.path} spot={spot} />
            ) : (
              <p className="files-blank soft">Choose a file to open it here.</p>
            )}
          </Suspense>
        </div>
      </div>
      {task && <TaskDialog {...task} onClose={() => begin(undefined)} />}
    </FilesContext>
  );
}
