import './inbox.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { refresh } from '../api/cache';
import type { Run } from '../api/types';
import { chatQuery, chatTitle, sendMessage } from '../chat/queries';
import { formatMoment } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { Avatar } from '../ui/Bird';
import { TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Empty, Page } from '../ui/Page';
import { Approval } from '../workflows/Approval';
import { Notifications, useNotifications } from './Notifications';
import { isAsleep, useWorkflowApprovals, waitingQuery } from './queries';
import RunApproval from './RunApproval';

export default function Inbox() {
  const notifications = useNotifications();
  const steps = useWorkflowApprovals();
  return (
    <Page title="Inbox" intro="What your agents are waiting for, and what Covey has to tell you.">
      <Loaded query={useQuery(waitingQuery)}>
        {(runs) =>
          runs.length + steps.length === 0 ? (
            notifications.data?.length === 0 && (
              <Empty
                title="Nothing waits for you"
                intro="When an agent has a question or needs your approval, it will be listed here."
              />
            )
          ) : (
            <ul className="stack">
              {steps.map((step) => (
                <Approval key={step.id} approval={step}>
                  <Link href={`/workflows/runs/${step.run_id}`}>
                    {step.workflow}: {step.step}
                  </Link>
                </Approval>
              ))}
              {runs
                .toSorted((a, b) => Number(isAsleep(a)) - Number(isAsleep(b)))
                .map((run) => (
                  <Entry key={`${run.id} ${run.wakes_at}`} run={run} />
                ))}
            </ul>
          )
        }
      </Loaded>
      <Notifications query={notifications} />
    </Page>
  );
}

function Entry({ run }: { run: Run }) {
  const chat = useQuery(chatQuery(run.chat_id)).data;
  return (
    <li className="card stack">
      <div className="row">
        <Avatar id={chat?.agent_id ?? ''} />
        <div className="grow">
          <div className="truncate">
            <Link href={`/chats/${run.chat_id}`}>{chat ? chatTitle(chat) : 'Chat'}</Link>
          </div>
          <p className="hint">{chat?.agent_name}</p>
        </div>
      </div>
      {run.waiting_for === 'approval' && <RunApproval run={run} />}
      {run.waiting_for === 'answer' && <Answer run={run} />}
      {(run.waiting_for === 'workers' || run.waiting_for === 'terminals') && (
        <p className="soft">{run.notice}</p>
      )}
      {run.waiting_for === 'timer' && run.wakes_at && (
        <p className="soft">
          Goes on by itself at {formatMoment(run.wakes_at)}. {run.notice}
        </p>
      )}
    </li>
  );
}

function Answer({ run }: { run: Run }) {
  const [text, setText] = useState('');
  const send = useMutation({
    mutationFn: () => sendMessage(run.chat_id, { text, dedupe_key: `${run.id} ${run.wakes_at}` }),
    onSuccess: () => refresh('runs'),
  });
  return (
    <Form action={send} submitLabel="Answer">
      <Markdown text={run.notice ?? ''} growing={false} />
      <TextArea label="Your answer" rows={2} required value={text} onValue={setText} />
    </Form>
  );
}
