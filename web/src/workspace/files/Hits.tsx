import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CaseSensitive, Regex } from 'lucide-react';
import { Fragment, useState } from 'react';
import { api, unwrap } from '../../api/client';
import { plural } from '../../lib/format';
import { useSettled } from '../../lib/hooks';
import { IconButton } from '../../ui/Button';
import { Loaded } from '../../ui/Loaded';
import { useFiles } from './context';
import { withQuery } from './queries';

export function Hits({ words }: { words: string }) {
  const { folderId, show } = useFiles();
  const [matchCase, setMatchCase] = useState(false);
  const [regex, setRegex] = useState(false);
  const query = { q: useSettled(words, 250), match_case: matchCase, regex };
  const hits = useQuery({
    queryKey: ['folder', folderId, 'search', query],
    queryFn: () => unwrap(api.GET('/api/folders/{id}/search', withQuery(folderId, query))),
    placeholderData: keepPreviousData,
  });
  return (
    <div className="files-list">
      <div className="hits-bar">
        <span className="hint grow" role="status">
          {hits.data && `${hits.data.more ? 'Over ' : ''}${plural(hits.data.items.length, 'line')}`}
        </span>
        <IconButton
          small
          label="Match case"
          icon={CaseSensitive}
          aria-pressed={matchCase}
          onClick={() => setMatchCase(!matchCase)}
        />
        <IconButton
          small
          label="Regular expression"
          icon={Regex}
          aria-pressed={regex}
          onClick={() => setRegex(!regex)}
        />
      </div>
      <Loaded query={hits}>
        {({ items }) =>
          items.map(({ path, line, text }, place) => (
            <Fragment key={place}>
              {items[place - 1]?.path !== path && (
                <p className="hits-file truncate" title={path}>
                  {path}
                </p>
              )}
              <div className="tree-row">
                <button onClick={() => show({ path, line })}>
                  <span className="hint">{line}</span>
                  <code className="truncate">{text}</code>
                </button>
              </div>
            </Fragment>
          ))
        }
      </Loaded>
    </div>
  );
}
