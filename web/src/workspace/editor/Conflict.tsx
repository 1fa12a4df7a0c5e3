import { applyPatch, createPatch } from 'diff';
import { useMemo } from 'react';
import { Diff } from '../../diff/Diff';
import { useSettled } from '../../lib/hooks';
import { Button } from '../../ui/Button';
import type { Draft } from './drafts';
import type { Editing } from './useEditing';

/** Undefined if the two differ too much to compare in good time. */
const compare = (before: string, after: string) =>
  createPatch('file', before, after, '', '', { timeout: 300, context: 2 });

/** The newer text with the draft's changes, unless those touch what has changed. */
function merge(draft: Draft, newer: string): string | false {
  const patch = compare(draft.base.text, draft.text);
  return patch !== undefined && applyPatch(newer, patch, { autoConvertLineEndings: false });
}

/** Someone changed the file while a person was typing. Their text stays in the editor below. */
export function Conflict({ draft, editing }: { draft: Draft; editing: Editing }) {
  const { stored, file, setDraft, saveOver } = editing;
  const newer = stored?.text;
  const settled = useSettled(draft, 300);
  const [diff, canMerge] = useMemo(
    () =>
      newer === undefined ? [] : [compare(newer, settled.text), merge(settled, newer) !== false],
    [newer, settled],
  );

  function keepBoth() {
    const text = stored && merge(draft, stored.text);
    if (stored && typeof text === 'string') setDraft({ text, base: stored });
  }

  return (
    <div className="conflict stack tight">
      <p role="alert">
        <strong>
          Not saved: this file was {file.data ? 'changed' : 'deleted'} while you were editing.
        </strong>{' '}
        {diff ? 'Lines with − are theirs, and lines with + are yours.' : 'Your text is below.'}
      </p>
      {newer !== undefined &&
        (diff ? (
          <Diff diff={diff} />
        ) : (
          <pre className="diff" tabIndex={0}>
            {newer}
          </pre>
        ))}
      <div className="row wrap">
        {canMerge && (
          <Button small tone="primary" onClick={keepBoth}>
            Keep both changes
          </Button>
        )}
        {!file.data?.problem && (
          <Button small onClick={() => saveOver(stored?.version)}>
            {stored ? 'Save mine over theirs' : 'Save mine'}
          </Button>
        )}
        <Button small onClick={() => setDraft(undefined)}>
          Discard mine
        </Button>
      </div>
    </div>
  );
}
