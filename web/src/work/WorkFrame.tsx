import type { ComponentProps } from 'react';
import { Page } from '../ui/Page';
import { Tabs } from '../ui/Tabs';

const TABS = [
  { href: '/tasks', name: 'Tasks' },
  { href: '/workflows', name: 'Workflows' },
  { href: '/swarms', name: 'Swarms' },
  { href: '/org-chart', name: 'Org chart' },
];

/** The frame that the lists of work for many agents share. */
export function WorkFrame(page: ComponentProps<typeof Page>) {
  return (
    <>
      <Tabs label="Work for many agents" tabs={TABS} />
      <Page {...page} />
    </>
  );
}
