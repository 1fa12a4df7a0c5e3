import { RefreshCw } from 'lucide-react';
import { memo } from 'react';
import type { Agent, Message, Run } from '../../api/types';
import { Markdown } from '../../markdown/Markdown';
import { Sources } from '../../memory/Sources';
import { Avatar } from '../../ui/Bird';
import { IconButton } from '../../ui/Button';
import { CopyButton } from '../../ui/CopyButton';
import { Notice, toastError } from '../../ui/Notice';
import { Disclosure } from '../../ui/Page';
import { useChatRights } from '../rights';
import { TimelineButton } from '../timeline/TimelineButton';
import { detailsOf } from '../tools/call';
import { CallView } from '../tools/CallView';
import { Todos } from '../tools/Todos';
import type { Step } from './parts';
import { useBranch } from './useBranch';

export type Speaker = Pick<Agent, 'id' | 'name'>;

interface Props {
  agent: Speaker;
  steps: Step[];
  question?: Message;
  status?: Run['status'];
  /** Its last step is being written. */
  streaming: boolean;
}

export function Reply({ agent, steps, question, status, streaming }: Props) {
  const { canRedo } = useChatRights();
  const last = steps.at(-1);
  const answer = last?.calls.length === 0 ? last.message : undefined;
  // A reply that only saves a memory besides ends with that call.
  const said = status === undefined || status === 'completed' ? last?.message : undefined;
  const todos = steps
    .flatMap(({ calls }) => calls)
    .map((call) => detailsOf(call).todos)
    .findLast(Boolean);
  return (
    <div className="reply" aria-busy={streaming}>
      <Avatar id={agent.id} size="small" />
      <div className="grow stack tight">
        <span className="unseen">{agent.name} said:</span>
        {steps.map((step, place) => (
          <StepView
            key={place}
            step={step}
            status={status}
            streaming={streaming && step === last}
          />
        ))}
        {answer && !answer.text && <p className="soft">{agent.name} had nothing to add.</p>}
        {answer?.truncated && (
          <Notice>The reply reached the model’s length limit. Ask it to continue.</Notice>
        )}
        {!!todos?.length && <Todos todos={todos} />}
        {said?.run_id && <Sources reply={said} isNew={status !== undefined} />}
        {answer && (
          <div className="message-tools">
            <CopyButton text={answer.text} label="Copy reply" />
            {question && canRedo(question) && <Regenerate question={question} />}
            {answer.run_id && <TimelineButton runId={answer.run_id} />}
            <span className="hint truncate">{answer.model}</span>
          </div>
        )}
      </div>
    </div>
  );
}

type StepProps = Pick<Props, 'status' | 'streaming'> & { step: Step };

const StepView = memo(function StepView({ step, status, streaming }: StepProps) {
  const { message, text, reasoning, calls } = step;
  const underWay = status === 'running' && calls.find(({ result }) => !result);
  return (
    <div className="step stack tight" id={message && `message-${message.id}`}>
      {reasoning && (
        <Disclosure summary={streaming && !text ? 'Thinking…' : 'Reasoning'}>
          <p className="reasoning">{reasoning.trim()}</p>
        </Disclosure>
      )}
      {text && <Markdown text={text} growing={streaming} />}
      {streaming && (
        <span className="typing" aria-hidden>
          <i />
          <i />
          <i />
        </span>
      )}
      {calls.length > 0 && (
        <div className="calls">
          {calls.map((call) => (
            <CallView
              key={call.id}
              call={call}
              status={status}
              runId={(call === underWay && message?.run_id) || undefined}
            />
          ))}
        </div>
      )}
    </div>
  );
});

function Regenerate({ question }: { question: Message }) {
  const branch = useBranch(question);
  return (
    <IconButton
      small
      label="Regenerate in a new branch"
      icon={RefreshCw}
      busy={branch.isPending}
      onClick={() => branch.mutate(undefined, { onError: toastError })}
    />
  );
}
