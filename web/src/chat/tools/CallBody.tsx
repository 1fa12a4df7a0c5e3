import { useMutation } from '@tanstack/react-query';
import { useMemo } from 'react';
import { api, byId, unwrap } from '../../api/client';
import type { Message } from '../../api/types';
import { Diff } from '../../diff/Diff';
import { Button } from '../../ui/Button';
import { CopyButton } from '../../ui/CopyButton';
import { toastError } from '../../ui/Notice';
import { Disclosure } from '../../ui/Page';
import { Arguments } from './Arguments';
import { type Call, detailsOf } from './call';
import { LiveOutput, type Watch } from './LiveOutput';
import { asOnTerminal, withoutFence } from './output';

export default function CallBody({ call, watch }: { call: Call; watch: Watch }) {
  const { diff, undone } = detailsOf(call);
  const unfinished = call.name === 'shell' && (!call.result || undone === 'stopped');
  const input = <Arguments input={call.input} />;
  return (
    <div className="call-body stack tight">
      {diff ? <Diff diff={diff} /> : input}
      {unfinished && <LiveOutput watch={watch} />}
      {call.result && <Output result={call.result} />}
      {diff && <Disclosure summary="Arguments">{input}</Disclosure>}
    </div>
  );
}

function Output({ result }: { result: Message }) {
  const whole = useMutation({
    mutationFn: () =>
      unwrap(api.GET('/api/messages/{id}/text', { ...byId(result.id), parseAs: 'text' })),
    onError: toastError,
  });
  const raw = whole.data ?? result.text;
  const isCommand = result.tool?.startsWith('shell');
  const text = useMemo(() => (isCommand ? asOnTerminal(raw) : withoutFence(raw)), [isCommand, raw]);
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
