import { useMutation, useQuery } from '@tanstack/react-query';
import { Link2 } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { ShareLink } from '../api/types';
import { formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { CopyButton } from '../ui/CopyButton';
import { Options, SelectField } from '../ui/Field';
import { LocalOnly } from '../ui/LocalOnly';
import { ErrorNotice, toastError } from '../ui/Notice';

const LIFETIMES = { 1: 'A day', 7: 'A week', 30: '30 days' };

/** A chat's read-only links. */
export function Links({ chatId }: { chatId: string }) {
  const [days, setDays] = useState('');
  const links = useQuery({
    queryKey: ['share-links', chatId],
    queryFn: () =>
      listAll(({ params }) =>
        api.GET('/api/share-links', { params: { query: { ...params.query, chat_id: chatId } } }),
      ),
  });
  const create = useMutation({
    mutationFn: () =>
      unwrap(
        api.POST('/api/share-links', {
          body: { chat_id: chatId, expires_in_days: Number(days) || undefined },
        }),
      ),
    onSuccess: () => refresh('share-links'),
  });
  return (
    <section className="stack tight">
      <h3>Read-only links</h3>
      <p className="hint">
        Anyone with a link can read the messages and replies written so far, without logging in.
        Later ones, files, tool calls and reasoning are left out.
      </p>
      {useCanWrite() && (
        <div className="row bottom">
          <SelectField label="Works for" value={days} onValue={setDays}>
            <option value="">Until revoked</option>
            <Options of={LIFETIMES} />
          </SelectField>
          <Button icon={Link2} busy={create.isPending} onClick={() => create.mutate()}>
            Create link
          </Button>
        </div>
      )}
      <ErrorNotice error={create.error ?? links.error} />
      {!!links.data?.length && (
        <ul className="shares" aria-label="Links">
          {links.data.toReversed().map((link) => (
            <LinkRow
              key={link.id}
              link={link}
              path={link.id === create.data?.id ? create.data.link_path : undefined}
            />
          ))}
        </ul>
      )}
    </section>
  );
}

/** Only a link that was just made has a `path`: the server keeps a hash. */
function LinkRow({ link, path }: { link: ShareLink; path?: string }) {
  const revoke = useMutation({
    mutationFn: () => unwrap(api.DELETE('/api/share-links/{id}', byId(link.id))),
    onError: toastError,
    onSettled: () => refresh('share-links'),
  });
  return (
    <li className="stack tight">
      <div className="row">
        <div className="grow">
          The chat on {formatMoment(link.created_at)}
          {link.expires_at && <p className="hint">Works until {formatMoment(link.expires_at)}</p>}
        </div>
        <Button small busy={revoke.isPending} onClick={() => revoke.mutate()}>
          Revoke
        </Button>
      </div>
      {path && (
        <>
          <div className="row">
            <input
              className="control"
              aria-label="New link"
              readOnly
              autoFocus
              value={location.origin + path}
              onFocus={({ target }) => target.select()}
            />
            <CopyButton text={location.origin + path} label="Copy link" />
          </div>
          <p className="hint">Copy it now. It is not shown again.</p>
          <LocalOnly />
        </>
      )}
    </li>
  );
}
