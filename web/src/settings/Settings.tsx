import { useMutation } from '@tanstack/react-query';
import { Monitor, Moon, Sun } from 'lucide-react';
import { useState } from 'react';
import { CurrentPasswordField, NewPasswordField } from '../account/AccountFields';
import { updateMe, useCanWrite, useMe } from '../account/me';
import { AlertsSection } from '../alerts/AlertsSection';
import { api, unwrap } from '../api/client';
import { LinkedAccounts } from '../connectors/LinkedAccounts';
import { useFields } from '../lib/hooks';
import { Choice } from '../ui/Choice';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { toast } from '../ui/Notice';
import { Page, Section } from '../ui/Page';
import { GitCredentials } from '../workspace/git/Credentials';
import { SecondFactor } from './SecondFactor';
import { Secrets } from './Secrets';
import { chooseTheme, savedTheme } from './theme';
import { Tokens } from './Tokens';
import { YourData } from './YourData';
import { ZoneField } from './ZoneField';

export default function Settings() {
  const me = useMe();
  return (
    <Page title="Settings" intro={`Logged in as ${me.email} (${me.role}).`}>
      <Profile />
      <TimeZone />
      <LinkedAccounts />
      <Appearance />
      <AlertsSection />
      <Tokens />
      {useCanWrite() && <Secrets />}
      {useCanWrite() && <GitCredentials />}
      {me.has_password ? (
        <>
          <Password />
          <SecondFactor />
        </>
      ) : (
        <Section
          title="Password"
          intro="You log in by single sign-on, and have no password here. To get one, ask an admin for a reset link."
        />
      )}
      <YourData />
    </Page>
  );
}

function Profile() {
  const [name, setName] = useState(useMe().name);
  const save = useMutation({
    mutationFn: () => updateMe({ name }),
    onSuccess: () => toast('Name saved.'),
  });
  return (
    <Section title="Profile">
      <Form action={save} submitLabel="Save name">
        <TextField label="Name" autoComplete="name" required value={name} onValue={setName} />
      </Form>
    </Section>
  );
}

function TimeZone() {
  const saved = useMe().time_zone ?? 'UTC';
  const [chosen, setChosen] = useState<string>();
  const time_zone = chosen ?? saved;
  const save = useMutation({
    mutationFn: () => updateMe({ time_zone }),
    onSuccess: () => toast('Time zone saved.'),
  });
  return (
    <Section title="Your time" intro="What “Friday at nine” means when you ask for a reminder.">
      <Form action={save} submitLabel="Save time zone">
        <ZoneField
          hint="New schedules start with it. Those that you have keep their own."
          value={time_zone}
          onValue={setChosen}
        />
      </Form>
    </Section>
  );
}

const THEMES = [
  { theme: 'system', label: 'System', Icon: Monitor },
  { theme: 'light', label: 'Light', Icon: Sun },
  { theme: 'dark', label: 'Dark', Icon: Moon },
] as const;

function Appearance() {
  const [current, setCurrent] = useState(savedTheme);
  return (
    <Section title="Appearance" intro="For this browser.">
      <fieldset className="choices" aria-label="Theme">
        {THEMES.map(({ theme, label, Icon }) => (
          <Choice
            key={theme}
            group="theme"
            checked={theme === current}
            onChange={() => {
              chooseTheme(theme);
              setCurrent(theme);
            }}
          >
            <Icon />
            {label}
          </Choice>
        ))}
      </fieldset>
    </Section>
  );
}

function Password() {
  const blank = { current_password: '', new_password: '' };
  const { values, change, bind } = useFields(blank);
  const save = useMutation({
    mutationFn: () => unwrap(api.POST('/api/me/password', { body: values })),
    onSuccess: () => {
      change(blank);
      toast('Password changed.');
    },
  });
  return (
    <Section title="Password">
      <Form action={save} submitLabel="Change password">
        <div className="columns">
          <CurrentPasswordField {...bind('current_password')} />
          <NewPasswordField label="New password" {...bind('new_password')} />
        </div>
      </Form>
    </Section>
  );
}
