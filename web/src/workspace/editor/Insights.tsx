import { CircleAlert, CircleCheck, CircleHelp, ListTree } from 'lucide-react';
import { plural } from '../../lib/format';
import { IconButton } from '../../ui/Button';
import { Loaded } from '../../ui/Loaded';
import { Menu, MenuItem } from '../../ui/Menu';
import { useFiles } from '../files/context';
import { type useDiagnostics, useOutline } from './insight';

function Symbols({ path }: { path: string }) {
  const { folderId, show } = useFiles();
  return (
    <Loaded query={useOutline(folderId, path)}>
      {({ items }) =>
        items?.length ? (
          items.map(({ name, kind, line, parent }, place) => (
            <MenuItem key={place} onSelect={() => show({ path, line })}>
              <code className={`grow truncate ${parent ? 'insight-member' : ''}`}>{name}</code>
              <span className="hint">{kind}</span>
            </MenuItem>
          ))
        ) : (
          <p className="insight-note hint">No symbols were found in this file.</p>
        )
      }
    </Loaded>
  );
}

export function Outline({ path }: { path: string }) {
  return (
    <Menu align="end" trigger={<IconButton small label="Go to symbol" icon={ListTree} />}>
      <div className="insights">
        <Symbols path={path} />
      </div>
    </Menu>
  );
}

function summarise({ problems, isUnchecked }: ReturnType<typeof useDiagnostics>) {
  if (!problems) return { label: isUnchecked ? 'Not checked' : 'Checking…', icon: CircleHelp };
  if (problems.length === 0) return { label: 'No problems', icon: CircleCheck };
  return { label: plural(problems.length, 'problem'), icon: CircleAlert };
}

export function Problems({ path, ...found }: { path: string } & ReturnType<typeof useDiagnostics>) {
  const { show } = useFiles();
  const { label, icon } = summarise(found);
  const { problems = [], note } = found;
  return (
    <div className={problems.length > 0 ? 'has-problems' : undefined}>
      <Menu align="end" trigger={<IconButton small label={label} icon={icon} />}>
        <div className="insights">
          {problems.map(({ line, message }, place) => (
            <MenuItem key={place} onSelect={() => show({ path, line })}>
              <span className="insight-line hint">{line}</span>
              <span className="insight-message">{message}</span>
            </MenuItem>
          ))}
          {problems.length === 0 && <p className="insight-note">{label}</p>}
          {note && <p className="insight-note hint">{note}</p>}
        </div>
      </Menu>
    </div>
  );
}
