import { useMutation } from '@tanstack/react-query';
import { api, byId, unwrap } from '../../api/client';
import type { Message } from '../../api/types';
import { Button } from '../../ui/Button';
import { CopyButton } from '../../ui/CopyButton';
import { toastError } from '../../ui/Notice';
import { Disclosure } from '../../ui/Page';
import { Arguments } from './Arguments';
import { type Call, detailsOf } from './call';

export default function CallBody({ call }: { call: Call }) {
  const { diff } = detailsOf(call);
  const input = <Arguments input={call.input} />;
  return (
    <div className="call-body stack tight">
      {diff ? <Diff diff={diff} /> : input}
      {call.result && <Output result={call.result} />}
      {diff && <Disclosure summary="Arguments">{input}</Disclosure>}
    </div>
  );
}

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'soft' };

function Diff({ diff }: { diff: string }) {
  const lines = diff
    .slice(Math.max(0, diff.search(/^@@/m)))
    .trimEnd()
    .split('\n');
  return (
    <pre className="output diff" tabIndex={0}>
      {lines.map((line, place) => (
        <span key={place} className={LINE_KINDS[line.charAt(0)]}>
          {line}
          {'\n'}
        </span>
      ))}
    </pre>
  );
}

function Output({ result }: { result: Message }) {
  const whole = useMutation({
    mutationFn: () =>
      unwrap(api.GET('/api/messages/{id}/text', { ...byId(result.id), parseAs: 'text' })),
    onError: toastError,
  });
  const text = whole.data ?? result.text;
  return (
    <div>
      <div className="row">
        <span className="hint grow">Result</span>
        {result.trimmed && !whole.data && (
          <Button tone="quiet" small busy={whole.isPending} onClick={() => whole.mutate()}>
            Show the whole output
          </Button>
        )}
        <CopyButton text={text} label="Copy result" />
      </div>
      <pre className="output" tabIndex={0}>
        {text}
      </pre>
    </div>
  );
}
