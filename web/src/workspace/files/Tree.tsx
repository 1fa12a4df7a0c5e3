import { useInfiniteQuery } from '@tanstack/react-query';
import {
  ChevronRight,
  Download,
  Ellipsis,
  File,
  FilePlus,
  FileSymlink,
  FolderPlus,
  Pencil,
  Trash2,
  Upload,
} from 'lucide-react';
import { cache } from '../../api/cache';
import type { FileEntry } from '../../api/types';
import { saveFile } from '../../lib/save';
import { IconButton } from '../../ui/Button';
import { Loaded } from '../../ui/Loaded';
import { Menu, MenuItem } from '../../ui/Menu';
import { MoreButton } from '../../ui/MoreButton';
import { toastError } from '../../ui/Notice';
import { useDrafts } from '../editor/drafts';
import { useFiles } from './context';
import { join, nameOf } from './paths';
import { fetchFile, listingQuery } from './queries';

const names = new Intl.Collator(undefined, { numeric: true });

const foldersFirst = (a: FileEntry, b: FileEntry) =>
  Number(b.kind === 'folder') - Number(a.kind === 'folder') || names.compare(a.name, b.name);

export function Tree({ path }: { path: string }) {
  const listing = useInfiniteQuery(listingQuery(useFiles().folderId, path));
  return (
    <Loaded query={listing}>
      {({ pages }) => {
        const entries = pages.flatMap(({ items }) => items).filter(({ name }) => name !== '.git');
        return entries.length === 0 ? (
          <p className="hint">No files yet.</p>
        ) : (
          <>
            <ul className="tree">
              {entries.sort(foldersFirst).map(({ name, kind }) => (
                <Entry key={name} path={join(path, name)} kind={kind} />
              ))}
            </ul>
            <MoreButton query={listing}>Show more</MoreButton>
          </>
        );
      }}
    </Loaded>
  );
}

function Entry({ path, kind }: { path: string; kind: FileEntry['kind'] }) {
  const { folderId, spot, show, unfolded, toggle, canWrite } = useFiles();
  const open = unfolded.includes(path);
  const isFolder = kind === 'folder' || (kind === 'link' && open);
  const Icon = isFolder ? ChevronRight : kind === 'link' ? FileSymlink : File;

  function choose() {
    if (isFolder) return toggle(path);
    if (kind !== 'link') return show({ path });
    // Only trying tells whether a link leads to a folder.
    cache.fetchInfiniteQuery(listingQuery(folderId, path)).then(
      () => toggle(path),
      () => show({ path }),
    );
  }

  return (
    <li>
      <div className="tree-row">
        <button
          title={path}
          aria-expanded={isFolder ? open : undefined}
          aria-current={spot?.path === path || undefined}
          onClick={choose}
        >
          <Icon />
          <span className="truncate">{nameOf(path)}</span>
        </button>
        {(canWrite || !isFolder) && <EntryMenu path={path} isFolder={isFolder} />}
      </div>
      {isFolder && open && <Tree path={path} />}
    </li>
  );
}

function EntryMenu({ path, isFolder }: { path: string; isFolder: boolean }) {
  const { folderId, canWrite, begin } = useFiles();
  const download = () =>
    void fetchFile(folderId, path).then((file) => saveFile(nameOf(path), file), toastError);
  return (
    <Menu trigger={<IconButton small label={`Options for ${nameOf(path)}`} icon={Ellipsis} />}>
      {isFolder ? (
        <AddItems path={path} />
      ) : (
        <MenuItem onSelect={download}>
          <Download />
          Download
        </MenuItem>
      )}
      {canWrite && (
        <>
          <MenuItem onSelect={() => begin({ kind: 'rename', path })}>
            <Pencil />
            Rename or move
          </MenuItem>
          <MenuItem onSelect={() => begin({ kind: 'delete', path })}>
            <Trash2 />
            Delete
          </MenuItem>
        </>
      )}
    </Menu>
  );
}

export function AddItems({ path }: { path: string }) {
  const { begin } = useFiles();
  return (
    <>
      <MenuItem onSelect={() => begin({ kind: 'file', path })}>
        <FilePlus />
        New file
      </MenuItem>
      <MenuItem onSelect={() => begin({ kind: 'folder', path })}>
        <FolderPlus />
        New folder
      </MenuItem>
      <MenuItem onSelect={() => begin({ kind: 'upload', path })}>
        <Upload />
        Upload
      </MenuItem>
    </>
  );
}

/** These stay within reach even if their files are deleted meanwhile. */
export function Unsaved() {
  const { folderId, spot, show } = useFiles();
  const paths = useDrafts(folderId).paths.filter((path) => path !== spot?.path);
  return paths.map((path) => (
    <div key={path} className="tree-row">
      <button title={path} onClick={() => show({ path })}>
        <span className="waiting-dot" />
        <span className="truncate">{nameOf(path)}</span>
        <span className="hint">Unsaved</span>
      </button>
    </div>
  ));
}
