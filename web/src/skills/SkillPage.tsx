import './skills.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Skill } from '../api/types';
import { placeOf, scopeOf } from '../knowledge/place';
import { formatBytes } from '../lib/format';
import { LinkButton } from '../ui/Button';
import { TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { Found } from '../ui/Found';
import { Notice } from '../ui/Notice';
import { Page, Section } from '../ui/Page';
import { skillQuery } from './queries';
import { ScopeField } from './ScopeField';
import { SkillBadges } from './SkillBadges';

const BACK = { href: '/skills', label: 'Skills' };
const BLANK = `---
name: my-skill
description: What it does, and when an agent should use it.
---

1. The first step.
`;

/** Without an id, it makes one. */
export default function SkillPage({ id }: { id: string }) {
  if (id) return <StoredSkill id={id} />;
  return (
    <Page title="New skill" back={BACK}>
      <SkillForm />
    </Page>
  );
}

function StoredSkill({ id }: { id: string }) {
  return (
    <Found noun="skill" list="/skills" query={useQuery(skillQuery(id))}>
      {(skill) => (
        <Page title={`/${skill.name}`} back={BACK}>
          <div className="row wrap">
            <SkillBadges skill={skill} />
            {skill.source && <span className="skill-path hint">From {skill.source}</span>}
          </div>
          {skill.status === 'draft' && (
            <Notice>
              A model wrote this. Read it through: no agent uses it until you approve.
            </Notice>
          )}
          {skill.editable ? (
            <SkillForm key={skill.updated_at} skill={skill} />
          ) : (
            <Section
              title="SKILL.md"
              intro="To do it your way, make a private skill of the same name."
            >
              <pre className="skill-text">{skill.text}</pre>
            </Section>
          )}
          {skill.files.length > 0 && <Files skill={skill} />}
        </Page>
      )}
    </Found>
  );
}

function SkillForm({ skill }: { skill?: Skill }) {
  const [, navigate] = useLocation();
  const [text, setText] = useState(skill?.text ?? BLANK);
  const firstScope = skill ? placeOf(skill) : 'private';
  const [scope, setScope] = useState(firstScope);
  const isDraft = skill?.status === 'draft';

  const save = useMutation({
    mutationFn: async () => {
      const body = { text, ...(scope !== firstScope && scopeOf(scope)) };
      await unwrap(
        skill
          ? api.PATCH('/api/skills/{id}', { ...byId(skill.id), body })
          : api.POST('/api/skills', { body }),
      );
      if (isDraft) await unwrap(api.POST('/api/skills/{id}/approve', byId(skill.id)));
      await refresh('skills');
      navigate('/skills');
    },
  });

  return (
    <div className="card skill-form">
      <Form
        action={save}
        submitLabel={isDraft ? 'Approve' : 'Save'}
        buttons={<LinkButton href="/skills">Cancel</LinkButton>}
      >
        <TextArea
          label="SKILL.md"
          hint="Agents choose a skill by its description, and read the rest only then."
          rows={16}
          required
          spellCheck={false}
          value={text}
          onValue={setText}
        />
        {!isDraft && <ScopeField value={scope} onValue={setScope} />}
      </Form>
    </div>
  );
}

function Files({ skill }: { skill: Skill }) {
  return (
    <Section title="Files" intro={`Commands find them in /skills/${skill.name}, read-only.`}>
      <ul className="stack tight">
        {skill.files.map(({ path, size }) => (
          <li key={path} className="row">
            <a
              className="skill-path grow"
              href={`/api/skills/${skill.id}/file?path=${encodeURIComponent(path)}`}
              download={path.split('/').at(-1)}
            >
              {path}
            </a>
            <span className="hint">{formatBytes(size)}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
