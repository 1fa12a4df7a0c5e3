import './editor.css';
import { X } from 'lucide-react';
import { formatBytes } from '../../lib/format';
import { Button, IconButton } from '../../ui/Button';
import { DownloadButton } from '../../ui/DownloadButton';
import { Loaded } from '../../ui/Loaded';
import { type Spot, useFiles } from '../files/context';
import { nameOf } from '../files/paths';
import { fetchFile } from '../files/queries';
import { CodeEditor } from './CodeEditor';
import { Conflict } from './Conflict';
import { useDiagnostics } from './insight';
import { Outline, Problems } from './Insights';
import { useEditing } from './useEditing';

const PROBLEMS = { not_text: 'is not UTF-8 text', too_large: 'is too large to edit here' };

export default function OpenFile({ spot }: { spot: Spot }) {
  const { folderId, canWrite, isAsked, show } = useFiles();
  const { path } = spot;
  const editing = useEditing(folderId, path);
  const { file, draft, stored } = editing;
  const text = (draft ?? stored)?.text;
  const found = useDiagnostics(folderId, path, stored?.version);
  const save = () => editing.saveOver(draft?.base.version);
  return (
    <>
      <div className="files-bar">
        <code className="grow truncate" title={path}>
          {path}
        </code>
        {!canWrite && <span className="hint">View only</span>}
        {draft && !editing.inConflict && (
          <>
            <Button small tone="quiet" onClick={() => editing.setDraft(undefined)}>
              Discard
            </Button>
            <Button small tone="primary" busy={editing.isSaving} onClick={save}>
              Save
            </Button>
          </>
        )}
        {stored && <Problems path={path} {...found} />}
        {stored && <Outline path={path} />}
        <IconButton small label="Close file" icon={X} onClick={() => show(undefined)} />
      </div>
      {draft && editing.inConflict && <Conflict draft={draft} editing={editing} />}
      {text !== undefined ? (
        <CodeEditor
          spot={spot}
          text={text}
          readOnly={!canWrite}
          // Not on a touch screen, whose keyboard would then cover what is to be read.
          takesFocus={isAsked && matchMedia('(pointer: fine)').matches}
          problems={draft ? undefined : found.problems}
          onText={editing.type}
          onSave={save}
        />
      ) : (
        <Loaded query={file}>
          {(data) =>
            data?.problem ? (
              <div className="files-blank stack">
                <p className="soft">
                  This file ({formatBytes(data.bytes)}) {PROBLEMS[data.problem]}.
                </p>
                <DownloadButton fileName={nameOf(path)} fetchFile={() => fetchFile(folderId, path)}>
                  Download
                </DownloadButton>
              </div>
            ) : (
              <p className="files-blank soft">This file is no longer there.</p>
            )
          }
        </Loaded>
      )}
    </>
  );
}
