import './tools.css';
import { ChevronRight, LoaderCircle } from 'lucide-react';
import { useId, useState } from 'react';
import type { Run } from '../../api/types';
import { firstSentence } from '../../lib/format';
import { lazyPart } from '../../lib/lazy';
import { Markdown } from '../../markdown/Markdown';
import { Badge } from '../../ui/Page';
import { AttachmentLink } from '../Attachment';
import { type Call, detailsOf, undoneAs } from './call';
import { lookOf } from './looks';

const CallBody = lazyPart(() => import('./CallBody'));
const ShowTerminal = lazyPart(() => import('../../workspace/terminals/ShowTerminal'));

interface Props {
  call: Call;
  /** Its run's, for a call that has no result. */
  status?: Run['status'];
  /** Its run's, if this is the call that is under way. */
  runId?: string;
}

/** One line that opens to the call's arguments and result. Files are shown without opening it. */
export function CallView({ call, status, runId }: Props) {
  const [open, setOpen] = useState(false);
  const { label, Icon, subject } = lookOf(call);
  const { result, input } = call;
  const key = useId();
  const { exit_code, limit, terminal_id } = detailsOf(call);
  const cause = limit ?? (result?.is_error && !exit_code && firstSentence(result.text));

  if (call.name === 'ask_human' && typeof input.question === 'string' && !result?.is_error) {
    return (
      <div className={`asked ${result ? 'answered' : ''}`}>
        <Icon role="img" aria-label="Question" />
        <Markdown text={input.question} growing={false} />
      </div>
    );
  }
  return (
    <div className="call" id={result && `message-${result.id}`}>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon />
          <strong>{label}</strong>
          <code className="grow truncate">{subject}</code>
          <Outcome call={call} status={status} />
          <ChevronRight className="call-arrow" />
        </summary>
        {open && <CallBody call={call} watch={{ key, runId }} />}
      </details>
      {cause && !open && <p className="call-error hint truncate">{cause}</p>}
      {/^terminal_(run|create)$/.test(call.name) &&
        (result ? terminal_id : status === 'running') && (
          <ShowTerminal id={terminal_id ?? input.id} />
        )}
      {!!result?.attachments.length && (
        <div className="call-files row wrap">
          {result.attachments.map((file) => (
            <AttachmentLink key={file.id} file={file} />
          ))}
        </div>
      )}
    </div>
  );
}

function Outcome({ call, status }: Props) {
  if (!call.result) {
    if (status === 'waiting') return <Badge tone="warm">Waiting</Badge>;
    if (status !== 'running' && status !== 'queued') return <Badge>Stopped</Badge>;
    return <LoaderCircle className="spinning" role="img" aria-label="Running" />;
  }
  const undone = undoneAs(call);
  if (undone) return <Badge>{undone}</Badge>;
  const { exit_code, limit, status: http, diff } = detailsOf(call);
  if (limit) return <Badge tone="bad">Limit reached</Badge>;
  if (typeof exit_code === 'number')
    return <Badge tone={exit_code ? 'bad' : ''}>Exit {exit_code}</Badge>;
  if (typeof http === 'number') return <Badge tone={http >= 400 ? 'bad' : ''}>HTTP {http}</Badge>;
  if (call.result.is_error) return <Badge tone="bad">Failed</Badge>;
  if (call.name === 'shell' && call.input.background === true) return <Badge>Background</Badge>;
  if (!diff || !/^@@/m.test(diff)) return null;
  const hunks = diff.slice(diff.search(/^@@/m));
  const count = (lines: RegExp) => hunks.match(lines)?.length ?? 0;
  return (
    <Badge tone="good">
      +{count(/^\+/gm)} −{count(/^-/gm)}
    </Badge>
  );
}
