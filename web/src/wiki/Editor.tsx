import './wiki.css';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { Redirect, useLocation, useSearchParams } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { WikiPage } from '../api/types';
import { Words } from '../diff/Words';
import { PlaceField, scopeOf } from '../knowledge/place';
import { useFields } from '../lib/hooks';
import { splitAt } from '../lib/text';
import { Button, LinkButton } from '../ui/Button';
import { TextArea, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Page, Section } from '../ui/Page';
import { byline } from './links';
import { WithPage } from './WithPage';

/** Without an id, it makes a page. */
export default function WikiEditor({ id }: { id: string }) {
  if (!id) return <Editor />;
  return (
    <WithPage id={id}>
      {(page) => (page.may_edit ? <Editor page={page} /> : <Redirect to={`/wiki/${id}`} replace />)}
    </WithPage>
  );
}

/** `page` is the latest that is known. */
function Editor({ page }: { page?: WikiPage }) {
  const [, navigate] = useLocation();
  const [wanted] = useSearchParams();
  const [base, setBase] = useState(page);
  const { values, bind, edited } = useFields({
    title: page?.title ?? wanted.get('title') ?? '',
    text: page?.text ?? '',
    aliases: page?.aliases.join(' | ') ?? '',
    place: wanted.get('place') ?? 'private',
  });

  function send() {
    const { title, text, place } = values;
    const aliases = splitAt(values.aliases, '|');
    if (!base) return api.POST('/api/wiki', { body: { title, text, aliases, ...scopeOf(place) } });
    const changed = edited();
    return api.POST('/api/wiki/{id}/edit', {
      ...byId(base.id),
      body: {
        version: base.version,
        title: changed.title,
        text: changed.text,
        aliases: changed.aliases === undefined ? undefined : aliases,
      },
    });
  }

  const save = useMutation({
    mutationFn: () => unwrap(send()),
    onSettled: async (saved) => {
      await refresh('wiki');
      if (saved) navigate(`/wiki/${saved.id}`, { replace: true });
    },
  });

  const back = page ? `/wiki/${page.id}` : '/wiki';
  const isBehind = page && base && page.version !== base.version;
  return (
    <Page
      title={page ? `Edit ${page.title}` : 'New page'}
      back={{ href: back, label: page?.title ?? 'Wiki' }}
    >
      <div className="card">
        <Form
          action={save}
          submitLabel="Save"
          buttons={<LinkButton href={back}>Cancel</LinkButton>}
        >
          <TextField label="Title" required maxLength={100} {...bind('title')} />
          <TextArea
            label="Text"
            hint="Markdown. Link to a page with [[Its title]] or [[Its title|other words]]."
            rows={16}
            {...bind('text')}
          />
          <TextField
            label="Other names"
            hint="Links to these lead here too. Put | between them."
            {...bind('aliases')}
          />
          {!page && <PlaceField {...bind('place')} teamIsOpen />}
        </Form>
      </div>
      {isBehind && !save.isPending && (
        <Section
          title="Changed while you were writing"
          intro={`${byline(page)}. Work these changes into your text, and then save.`}
        >
          <div className="changes wiki-changes">
            <Words from={`${base.title}\n\n${base.text}`} to={`${page.title}\n\n${page.text}`} />
          </div>
          <Button
            onClick={() => {
              setBase(page);
              save.reset();
            }}
          >
            I have worked them in
          </Button>
        </Section>
      )}
    </Page>
  );
}
