export const SOURCES = {
  person: 'Started by you',
  agent: 'Started by an agent',
  schedule: 'Started by a schedule',
  webhook: 'Started by a webhook',
};
