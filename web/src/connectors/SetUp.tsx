import './connectors.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, ExternalLink, Stethoscope } from 'lucide-react';
import { useState } from 'react';
import { api, byId, unwrap } from '../api/client';
import type { Connector, Finding, Platform } from '../api/types';
import { capitalize } from '../lib/format';
import { Button } from '../ui/Button';
import { CopyBox } from '../ui/CopyBox';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice } from '../ui/Notice';
import { Disclosure, Section } from '../ui/Page';
import { Prose } from '../ui/Prose';
import { guideQuery, platformsQuery, updateConnector } from './queries';

export function SetUp({ connector }: { connector: Connector }) {
  const platform = useQuery(platformsQuery).data?.find(({ kind }) => kind === connector.kind);
  // Steps remain after the credentials work, so they do not fold away under the reader.
  const [isNew] = useState(connector.status === 'incomplete');
  const check = useMutation({
    mutationFn: () => unwrap(api.POST('/api/connectors/{id}/check', byId(connector.id))),
  });

  const steps = (
    <>
      <Guide connector={connector} />
      {platform && <Credentials connector={connector} platform={platform} onSaved={check.mutate} />}
    </>
  );
  return (
    <Section
      title="Set-up"
      action={
        connector.status !== 'incomplete' && (
          <Button icon={Stethoscope} busy={check.isPending} onClick={() => check.mutate()}>
            Check
          </Button>
        )
      }
    >
      {isNew ? steps : <Disclosure summary="Steps and credentials">{steps}</Disclosure>}
      <ErrorNotice error={check.error} />
      {!check.isIdle && !check.isError && (
        <div role="status">
          {check.data ? <Findings findings={check.data.items} /> : 'Asking the platform…'}
        </div>
      )}
    </Section>
  );
}

function Guide({ connector }: { connector: Connector }) {
  return (
    <Loaded query={useQuery(guideQuery(connector))}>
      {(steps) => (
        <ol className="guide">
          {steps.map(({ text, url, copy }, place) => (
            <li key={place}>
              {text}{' '}
              {url && (
                <a href={url} target="_blank" rel="noreferrer">
                  {URL.canParse(url) ? new URL(url).host : 'Open'} <ExternalLink />
                </a>
              )}
              {copy && <CopyBox text={copy} label={`Copy the text of step ${place + 1}`} />}
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}

interface CredentialsProps {
  connector: Connector;
  platform: Platform;
  onSaved: () => void;
}

function Credentials({ connector, platform, onSaved }: CredentialsProps) {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const isFirst = connector.status === 'incomplete';
  const save = useMutation({
    mutationFn: async () => {
      // To the server, an empty one means "remove it".
      const given = Object.entries(typed).filter(([, value]) => value.trim());
      if (given.length > 0)
        await updateConnector(connector.id, { credentials: Object.fromEntries(given) });
      setTyped({});
      onSaved();
    },
  });
  return (
    <Form action={save} submitLabel="Save and check">
      {platform.credentials.map(({ name, about, required }) => (
        <TextField
          key={name}
          label={capitalize(name.replaceAll('_', ' '))}
          type="password"
          autoComplete="new-password"
          hint={about}
          required={required && isFirst}
          placeholder={isFirst ? undefined : 'Leave empty to keep it as it is.'}
          value={typed[name] ?? ''}
          onValue={(value) => setTyped({ ...typed, [name]: value })}
        />
      ))}
      <p className="hint">Credentials are stored encrypted, and never shown again.</p>
    </Form>
  );
}

function Findings({ findings }: { findings: Finding[] }) {
  return (
    <ul className="findings">
      {findings.map(({ name, ok, problem }, place) => (
        <li key={place} className={ok ? '' : 'wrong'}>
          {ok ? (
            <CircleCheck role="img" aria-label="Right:" />
          ) : (
            <CircleAlert role="img" aria-label="Wrong:" />
          )}
          <p className="grow">
            {ok ? (
              name
            ) : (
              <>
                <strong>{name}.</strong> <Prose text={problem ?? ''} />
              </>
            )}
          </p>
        </li>
      ))}
    </ul>
  );
}
