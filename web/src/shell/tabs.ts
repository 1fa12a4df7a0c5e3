// Pages that share one link in the sidebar, and a row of tabs above them.

interface TabRow {
  label: string;
  /** Their names, by path. */
  tabs: Record<string, string>;
}

const ROWS: TabRow[] = [
  {
    label: 'Work that agents do on their own',
    tabs: { '/missions': 'Missions', '/schedules': 'Schedules' },
  },
  {
    label: 'Work for many agents',
    tabs: {
      '/tasks': 'Tasks',
      '/workflows': 'Workflows',
      '/swarms': 'Swarms',
      '/org-chart': 'Org chart',
    },
  },
  {
    label: 'What agents know',
    tabs: { '/memory': 'Memory', '/documents': 'Documents', '/wiki': 'Wiki' },
  },
  {
    label: 'Toolbox',
    tabs: { '/skills': 'Skills', '/mcp-servers': 'MCP servers', '/extensions': 'Extensions' },
  },
  {
    label: 'Connectors',
    tabs: { '/connectors': 'Chat platforms', '/connectors/webhooks': 'Webhooks' },
  },
  { label: 'Spending', tabs: { '/usage': 'Usage', '/budgets': 'Budgets' } },
  {
    label: 'Team',
    tabs: {
      '/team/people': 'People',
      '/team/audit': 'Audit log',
      '/team/sso': 'Single sign-on',
      '/team/retention': 'Retention',
      '/team/backends': 'Backends',
      '/team/backups': 'Backups',
      '/team/health': 'Health',
    },
  },
];

export const tabRowOf = (path: string) => ROWS.find(({ tabs }) => path in tabs);
