import './tools.css';
import { ChevronRight, LoaderCircle } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import type { Run } from '../../api/types';
import { firstSentence } from '../../lib/format';
import { Markdown } from '../../markdown/Markdown';
import { Badge } from '../../ui/Page';
import { AttachmentLink } from '../Attachment';
import { type Call, detailsOf } from './call';
import { lookOf } from './looks';

const CallBody = lazy(() => import('./CallBody'));

interface Props {
  call: Call;
  /** Its run's, for a call that has no result. */
  status?: Run['status'];
}

/** One line that opens to the call's arguments and result. Files are shown without opening it. */
export function CallView({ call, status }: Props) {
  const [open, setOpen] = useState(false);
  const { label, Icon, subject } = lookOf(call);
  const { result, input } = call;

  if (call.name === 'ask_human' && typeof input.question === 'string' && !result?.is_error) {
    return (
      <div className="asked">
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
        {open && (
          <Suspense>
            <CallBody call={call} />
          </Suspense>
        )}
      </details>
      {result?.is_error && !open && !detailsOf(call).exit_code && (
        <p className="call-error hint truncate">{firstSentence(result.text)}</p>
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
  const { exit_code, status: http, diff } = detailsOf(call);
  if (typeof exit_code === 'number')
    return <Badge tone={exit_code ? 'bad' : ''}>Exit {exit_code}</Badge>;
  if (typeof http === 'number') return <Badge tone={http >= 400 ? 'bad' : ''}>HTTP {http}</Badge>;
  if (call.result.is_error) {
    return /^Not (run|done)\b/.test(call.result.text) ? (
      <Badge>Not run</Badge>
    ) : (
      <Badge tone="bad">Failed</Badge>
    );
  }
  if (!diff || !/^@@/m.test(diff)) return null;
  const hunks = diff.slice(diff.search(/^@@/m));
  const count = (lines: RegExp) => hunks.match(lines)?.length ?? 0;
  return (
    <Badge tone="good">
      +{count(/^\+/gm)} −{count(/^-/gm)}
    </Badge>
  );
}
