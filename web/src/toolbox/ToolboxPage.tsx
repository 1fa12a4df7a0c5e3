import type { ComponentProps } from 'react';
import { Page } from '../ui/Page';
import { Tabs } from '../ui/Tabs';

const TABS = [
  { href: '/skills', name: 'Skills' },
  { href: '/mcp-servers', name: 'MCP servers' },
  { href: '/extensions', name: 'Extensions' },
];

/** The frame that the lists of skills, MCP servers and extensions share. */
export function ToolboxPage(page: ComponentProps<typeof Page>) {
  return (
    <>
      <Tabs label="Toolbox" tabs={TABS} />
      <Page {...page} />
    </>
  );
}
