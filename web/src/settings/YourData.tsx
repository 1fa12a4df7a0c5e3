import { ScrollText } from 'lucide-react';
import { useState } from 'react';
import { CurrentPasswordField } from '../account/AccountFields';
import { useMe } from '../account/me';
import { api, unwrap } from '../api/client';
import { forgetDrafts } from '../chat/composer/draft';
import { Button, LinkButton } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { DownloadButton } from '../ui/DownloadButton';
import { TextField } from '../ui/Field';
import { Section } from '../ui/Page';

const fetchArchive = () => unwrap(api.GET('/api/me/export', { parseAs: 'blob' }));

export function YourData() {
  const [erasing, setErasing] = useState(false);
  return (
    <Section
      title="Your data"
      intro="An export is a ZIP archive of your chats, agents, files and other records, without passwords or keys."
    >
      <div className="row wrap">
        <DownloadButton fileName="covey-export.zip" fetchFile={fetchArchive}>
          Export
        </DownloadButton>
        <LinkButton href="/settings/activity" icon={ScrollText}>
          Your activity
        </LinkButton>
        <span className="grow" />
        <Button onClick={() => setErasing(true)}>Erase account…</Button>
      </div>
      {erasing && <Erase onClose={() => setErasing(false)} />}
    </Section>
  );
}

function Erase({ onClose }: { onClose: () => void }) {
  const { has_password, email } = useMe();
  const [proof, setProof] = useState('');

  async function erase() {
    const body = has_password ? { password: proof } : { email: proof };
    await unwrap(api.POST('/api/me/erase', { body }));
    location.assign('/');
    forgetDrafts();
  }

  return (
    <FormDialog
      danger
      title="Erase your account?"
      submitLabel="Erase for good"
      onSubmit={erase}
      onClose={onClose}
    >
      <p className="soft">
        This deletes your messages, your agents and all that is private to you. It cannot be undone,
        so export first.
      </p>
      <p className="soft">
        Colleagues keep their own words and work. The projects, rooms, chats and workflows that they
        use with you pass to one of them, with all the files in them.
      </p>
      <p className="soft">
        Your spending and audit entries stay, under “Erased person”, with their IP addresses.
      </p>
      {has_password ? (
        <CurrentPasswordField value={proof} onValue={setProof} />
      ) : (
        <TextField
          label="Email"
          hint={`Type ${email} to confirm.`}
          type="email"
          autoComplete="off"
          required
          value={proof}
          onValue={setProof}
        />
      )}
    </FormDialog>
  );
}
