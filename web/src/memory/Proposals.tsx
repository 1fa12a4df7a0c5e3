import { useMutation, useQuery } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Proposal } from '../api/types';
import { Button } from '../ui/Button';
import { ErrorNotice, toastError } from '../ui/Notice';
import { Badge, Section } from '../ui/Page';
import { FromChat } from './FromChat';
import { proposalsQuery } from './queries';

const KINDS = { add: 'Add', merge: 'Replace', remove: 'Forget' };

export function Proposals() {
  const { data, error } = useQuery(proposalsQuery);
  if (!data?.length) return <ErrorNotice error={error} />;
  return (
    <Section title="To review" intro="Nothing changes until you accept it.">
      <ul className="records" aria-label="Proposals">
        {data.map((proposal) => (
          <ProposalRow key={proposal.id} proposal={proposal} />
        ))}
      </ul>
    </Section>
  );
}

function ProposalRow({ proposal }: { proposal: Proposal }) {
  const { id, kind, text, replaces, reason, source } = proposal;
  const decide = useMutation({
    mutationFn: (verdict: 'accept' | 'reject') =>
      unwrap(api.POST(`/api/proposals/{id}/${verdict}`, byId(id))),
    onSettled: () => refresh('memories'),
    onError: toastError,
  });
  return (
    <li className="record">
      <div className="record-text">
        {replaces.map((old) => (
          <del key={old.id} className="memory-text soft">
            {old.text}
          </del>
        ))}
        {text && <p className="memory-text">{text}</p>}
        <div className="row wrap hint">
          <Badge>{KINDS[kind]}</Badge>
          <span>
            {source === 'chat' ? 'From an agent' : 'From reflection'}
            <FromChat {...proposal} />
            {reason && ` · ${reason}`}
          </span>
        </div>
      </div>
      <div className="record-buttons">
        <Button small busy={decide.isPending} onClick={() => decide.mutate('reject')}>
          Reject
        </Button>
        <Button
          small
          tone="primary"
          busy={decide.isPending}
          onClick={() => decide.mutate('accept')}
        >
          Accept
        </Button>
      </div>
    </li>
  );
}
