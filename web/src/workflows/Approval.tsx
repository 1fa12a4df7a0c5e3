import './workflows.css';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { WorkflowApproval } from '../api/types';
import { Markdown } from '../markdown/Markdown';
import { Button } from '../ui/Button';
import { TextArea } from '../ui/Field';
import { ErrorNotice } from '../ui/Notice';

/** A step that waits for this person. Its children say which. */
export function Approval({
  approval: { id, question },
  children,
}: {
  approval: WorkflowApproval;
  children: ReactNode;
}) {
  const [note, setNote] = useState('');
  const decide = useMutation({
    mutationFn: (verb: 'approve' | 'reject') =>
      unwrap(api.POST(`/api/workflow-approvals/{id}/${verb}`, { ...byId(id), body: { note } })),
    onSuccess: () => refresh('workflows'),
  });
  const deciding = (verb: 'approve' | 'reject') => ({
    busy: decide.isPending && decide.variables === verb,
    onClick: () => decide.mutate(verb),
  });
  return (
    <li className="card stack">
      {children}
      <div className="workflow-question" role="group" aria-label="Question" tabIndex={0}>
        <Markdown text={question} growing={false} />
      </div>
      {useCanWrite() && (
        <>
          <TextArea label="Note" placeholder="Optional" rows={2} value={note} onValue={setNote} />
          <ErrorNotice error={decide.error} />
          <div className="row end wrap">
            <Button {...deciding('reject')}>Reject</Button>
            <Button tone="primary" {...deciding('approve')}>
              Approve
            </Button>
          </div>
        </>
      )}
    </li>
  );
}
