import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { cache, refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import { withLabel } from '../api/labels';
import type { Input } from '../api/types';
import { useFields } from '../lib/hooks';
import { splitWords } from '../lib/text';
import { CheckField, SelectField, TextArea, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Disclosure, Page, Section } from '../ui/Page';
import { type Guide, GUIDES, OTHER } from './guides';
import { type Sso, ssoQuery } from './queries';
import { Steps } from './Steps';

export default function SsoSettings() {
  const sso = useQuery(ssoQuery);
  return (
    <Page
      title="Single sign-on"
      intro="Let people log in with their work account. Passwords keep working."
    >
      <Loaded query={sso}>{(saved) => <SsoForm saved={saved} />}</Loaded>
    </Page>
  );
}

function toFields(sso: Sso) {
  return {
    enabled: sso.enabled,
    label: sso.label,
    issuer: sso.issuer,
    client_id: sso.client_id,
    public_url: sso.public_url,
    trust_email: sso.trust_email,
    client_secret: '',
    default_role: sso.default_role,
    groups_claim: sso.groups_claim,
    allowed_domains: sso.allowed_domains.join(', '),
    extra_scopes: sso.extra_scopes.join(' '),
    admin_groups: sso.admin_groups.join('\n'),
    member_groups: sso.member_groups.join('\n'),
    viewer_groups: sso.viewer_groups.join('\n'),
  };
}

type Values = ReturnType<typeof toFields>;
type Fields = ReturnType<typeof useFields<Values>>;

/** A group's name may hold spaces and commas. */
const lines = (text: string) => text.split('\n').filter((line) => line.trim());

/** An empty secret keeps the stored one, unless that was for another issuer. */
function toInput(values: Values, saved: Sso): Input<'sso_update'> {
  const keepsSecret = !values.client_secret && values.issuer === saved.issuer;
  return {
    ...values,
    client_secret: keepsSecret ? undefined : values.client_secret,
    allowed_domains: splitWords(values.allowed_domains),
    extra_scopes: splitWords(values.extra_scopes),
    admin_groups: lines(values.admin_groups),
    member_groups: lines(values.member_groups),
    viewer_groups: lines(values.viewer_groups),
  };
}

function SsoForm({ saved }: { saved: Sso }) {
  const fields = useFields({ ...toFields(saved), enabled: saved.enabled || !saved.issuer });
  const [guide, setGuide] = useState(
    GUIDES.find(({ pattern }) => pattern.test(saved.issuer)) ?? OTHER,
  );
  const save = useMutation({
    async mutationFn() {
      const sso = await unwrap(api.PATCH('/api/sso', { body: toInput(fields.values, saved) }));
      cache.setQueryData(ssoQuery.queryKey, sso);
      fields.change(toFields(sso));
      void refresh('sso', 'offer');
      return unwrap(api.POST('/api/sso/check'));
    },
  });

  return (
    <Form action={save} submitLabel="Save and check">
      <Section title="Provider">
        <SelectField
          label="Show the steps for"
          value={guide.name}
          onValue={(name) => setGuide(GUIDES.find((each) => each.name === name) ?? OTHER)}
        >
          {GUIDES.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </SelectField>
        <Steps guide={guide} redirectUri={saved.redirect_uri} />
        <ClientFields fields={fields} guide={guide} saved={saved} />
      </Section>
      <Admission fields={fields} guide={guide} />
      <Offer fields={fields} />
      {save.data && <Verdict problem={save.data.problem} enabled={saved.enabled} />}
    </Form>
  );
}

function ClientFields({ fields, guide, saved }: { fields: Fields; guide: Guide; saved: Sso }) {
  const { values, bind } = fields;
  const keepsSecret = saved.has_secret && values.issuer === saved.issuer;
  return (
    <>
      <TextField
        label="Issuer"
        inputMode="url"
        required={values.enabled}
        hint={`Such as ${guide.issuer}`}
        {...bind('issuer')}
      />
      <div className="columns">
        <TextField
          label="Client ID"
          autoComplete="off"
          required={values.enabled}
          {...bind('client_id')}
        />
        <TextField
          label="Client secret"
          type="password"
          autoComplete="new-password"
          placeholder={keepsSecret ? 'Saved. Leave empty to keep it.' : undefined}
          hint="Stored encrypted, and never shown again."
          {...bind('client_secret')}
        />
      </div>
    </>
  );
}

function Admission({ fields: { values, bind }, guide }: { fields: Fields; guide: Guide }) {
  const hasGroups = values.admin_groups || values.member_groups || values.viewer_groups;
  return (
    <Section title="Who may log in">
      <div className="columns">
        <SelectField label="Newcomers" {...bind('default_role')}>
          <option value="none">
            {hasGroups ? 'Need one of the groups' : 'Need an invitation'}
          </option>
          <option value="viewer">Join as viewers</option>
          <option value="member">Join as members</option>
        </SelectField>
        <TextField
          label="Allowed domains"
          required={values.enabled && values.default_role !== 'none'}
          hint="Such as example.com, example.org"
          {...bind('allowed_domains')}
        />
      </div>
      <Disclosure summary={`Roles from groups${hasGroups ? ' (in use)' : ''}`}>
        <p className="hint">
          One group a line. Once any is listed, groups set everyone’s role at each login, and anyone
          in none of them, invited or not, gets what newcomers get. {guide.groups}
        </p>
        <div className="columns">
          <TextArea label="Admin groups" {...bind('admin_groups')} />
          <TextArea label="Member groups" {...bind('member_groups')} />
          <TextArea label="Viewer groups" {...bind('viewer_groups')} />
        </div>
        <TextField
          label="Groups claim"
          required
          hint="Where the provider lists a person’s groups, such as groups or roles."
          {...bind('groups_claim')}
        />
      </Disclosure>
    </Section>
  );
}

function Offer({ fields: { values, bind } }: { fields: Fields }) {
  return (
    <Section title="Login page">
      <CheckField label="Offer single sign-on" {...bind('enabled')} />
      <TextField
        label="Name on the button"
        required
        hint={`It will read “Continue with ${values.label}”.`}
        {...bind('label')}
      />
      <Disclosure summary="More settings">
        <TextField
          label="Covey’s address"
          required
          hint="Where people reach Covey. The redirect address starts with it."
          {...bind('public_url')}
        />
        <TextField
          label="Extra scopes"
          hint="Covey always asks for openid, email and profile."
          {...bind('extra_scopes')}
        />
        <CheckField
          label="Take every email address as verified"
          hint="Only if people cannot choose their own at the provider. Anyone who can could take over another person’s account."
          {...bind('trust_email')}
        />
      </Disclosure>
    </Section>
  );
}

function Verdict({ problem, enabled }: { problem: string | null; enabled: boolean }) {
  return problem ? (
    <Notice tone="error">
      <strong>Saved, but it does not work yet.</strong> {withLabel(problem)}
    </Notice>
  ) : (
    <Notice tone="success">
      <strong>Saved, and the provider answers.</strong>{' '}
      {enabled ? 'Try it from a private window.' : 'It is not offered on the login page.'}
    </Notice>
  );
}
