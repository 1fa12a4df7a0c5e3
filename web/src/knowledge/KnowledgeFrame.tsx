import type { ComponentProps } from 'react';
import { Page } from '../ui/Page';
import { Tabs } from '../ui/Tabs';

const TABS = [
  { href: '/memory', name: 'Memory' },
  { href: '/documents', name: 'Documents' },
  { href: '/wiki', name: 'Wiki' },
];

/** The frame that memory, documents and the wiki share. */
export function KnowledgeFrame(page: ComponentProps<typeof Page>) {
  return (
    <>
      <Tabs label="What agents know" tabs={TABS} />
      <Page {...page} />
    </>
  );
}
