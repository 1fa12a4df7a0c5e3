// The log names actions as the command line does. These put them into words.
import type { AuditEntry } from '../api/types';
import { formatUsd } from '../lib/format';

/** The nouns that can be filtered by: what to call each, and one record of it. */
export const TOPICS: Record<string, { label: string; one?: string }> = {
  account: { label: 'Logins and accounts' },
  users: { label: 'People', one: 'a person' },
  links: { label: 'Invitation and reset links' },
  sso: { label: 'Single sign-on' },
  tokens: { label: 'API tokens', one: 'a token' },
  agents: { label: 'Agents', one: 'an agent' },
  chats: { label: 'Chats', one: 'a chat' },
  projects: { label: 'Projects', one: 'a project' },
  files: { label: 'Files' },
  git: { label: 'Git' },
  'git-credentials': { label: 'Git credentials', one: 'a git credential' },
  terminals: { label: 'Terminals', one: 'a terminal' },
  edits: { label: 'Turns’ edits' },
  memories: { label: 'Memories', one: 'a memory' },
  proposals: { label: 'Proposed memories', one: 'a proposed memory' },
  reflection: { label: 'Reflection' },
  documents: { label: 'Documents', one: 'a document' },
  wiki: { label: 'Wiki', one: 'a wiki page' },
  providers: { label: 'Providers', one: 'a provider' },
  embeddings: { label: 'Embedding model' },
  'search-engines': { label: 'Search engines', one: 'a search engine' },
  connectors: { label: 'Connectors', one: 'a connector' },
  identities: { label: 'Chat accounts', one: 'a chat account' },
  deliveries: { label: 'Deliveries', one: 'a delivery' },
  'mcp-servers': { label: 'MCP servers', one: 'an MCP server' },
  webhooks: { label: 'Inbound webhooks', one: 'an inbound webhook' },
  subscriptions: { label: 'Outbound webhooks', one: 'an outbound webhook' },
  extensions: { label: 'Extensions', one: 'an extension' },
  heartbeats: { label: 'Heartbeats', one: 'a heartbeat' },
  schedules: { label: 'Schedules', one: 'a schedule' },
  missions: { label: 'Missions', one: 'a mission' },
  tasks: { label: 'Tasks', one: 'a task' },
  boards: { label: 'Task boards', one: 'a task board' },
  workers: { label: 'Workers', one: 'a worker' },
  workflows: { label: 'Workflows', one: 'a workflow' },
  'workflow-runs': { label: 'Workflow runs', one: 'a workflow run' },
  'workflow-approvals': { label: 'Workflow approvals', one: 'a workflow’s step' },
  rooms: { label: 'Rooms', one: 'a room' },
  swarms: { label: 'Swarms', one: 'a swarm' },
  skills: { label: 'Skills', one: 'a skill' },
  secrets: { label: 'Secrets', one: 'a secret' },
  shares: { label: 'Sharing' },
  'share-links': { label: 'Share links', one: 'a share link' },
  tools: { label: 'Tool calls' },
  approvals: { label: 'Approvals' },
  runs: { label: 'Runs', one: 'a run' },
  budgets: { label: 'Budgets', one: 'a budget' },
  backends: { label: 'Backends', one: 'a backend' },
  backups: { label: 'Backups', one: 'a backup' },
  stop: { label: 'Emergency stop' },
  retention: { label: 'Retention' },
};

/** A verb as it follows "tried to", and in the past. */
type Forms = [string, string];

const VERBS: Record<string, Forms> = {
  create: ['create', 'created'],
  update: ['change', 'changed'],
  delete: ['delete', 'deleted'],
  invite: ['invite', 'invited'],
  erase: ['erase', 'erased'],
  rollback: ['roll back', 'rolled back'],
  upload: ['upload', 'uploaded'],
  fetch: ['fetch', 'fetched'],
  refresh: ['refresh', 'refreshed'],
  edit: ['edit', 'edited'],
  restore: ['restore', 'restored'],
  branch: ['branch', 'branched'],
  review: ['review', 'reviewed'],
  upgrade: ['upgrade', 'upgraded'],
  call: ['use', 'used'],
  compact: ['summarise', 'summarised'],
  accept: ['accept', 'accepted'],
  approve: ['approve', 'approved'],
  reject: ['reject', 'rejected'],
  check: ['check', 'checked'],
  close: ['close', 'closed'],
  comment: ['comment on', 'commented on'],
  leave: ['leave', 'left'],
  spawn: ['send', 'sent'],
  send: ['write to', 'wrote to'],
  stop: ['stop', 'stopped'],
  cancel: ['cancel', 'cancelled'],
  retry: ['retry', 'retried'],
  set: ['set up', 'set up'],
  start: ['start', 'started'],
  pause: ['pause', 'paused'],
  resume: ['resume', 'resumed'],
  declare: ['declare', 'declared'],
  overlay: ['change', 'changed'],
  scale: ['scale', 'scaled'],
  rehearse: ['rehearse', 'rehearsed'],
  checkpoint: ['make a checkpoint of', 'made a checkpoint of'],
  run: ['run', 'ran'],
  wake: ['wake', 'woke'],
  beat: ['ask for a beat of', 'asked for a beat of'],
  link: ['link', 'linked'],
  unlink: ['unlink', 'unlinked'],
  rotate: ['replace the secret of', 'replaced the secret of'],
  ping: ['test', 'tested'],
  test: ['test', 'tested'],
  credentials: ['set their credentials for', 'set their credentials for'],
  connect: ['log in to', 'began to log in to'],
  disconnect: ['disconnect from', 'disconnected from'],
  'set-client': ['set the OAuth client of', 'set the OAuth client of'],
  pull: ['pull a model to', 'pulled a model to'],
  'cancel-pull': ['cancel a download of', 'cancelled a download of'],
  'remove-model': ['delete a model from', 'deleted a model from'],
  discover: ['look up the models of', 'looked up the models of'],
  'reset-link': ['make a password link for', 'made a password link for'],
  'remove-totp': ['remove the second factor of', 'removed the second factor of'],
  'unlink-sso': ['unlink single sign-on for', 'unlinked single sign-on for'],
};

/** Actions that take no object. */
const PHRASES: Record<string, Forms> = {
  'setup finish': ['set up Covey', 'set up Covey'],
  'account login': ['log in', 'logged in'],
  'account logout': ['log out', 'logged out'],
  'account update': ['change their profile', 'changed their profile'],
  'account password': ['change their password', 'changed their password'],
  'account add-totp': ['add a second factor', 'began to add a second factor'],
  'account confirm-totp': ['turn on their second factor', 'turned on their second factor'],
  'account remove-totp': ['turn off their second factor', 'turned off their second factor'],
  'account export': ['export their data', 'exported their data'],
  'account erase': ['erase their account', 'erased their account'],
  'links redeem': ['set a password with a link', 'set a password with a link'],
  'sso login': ['log in by single sign-on', 'logged in by single sign-on'],
  'sso join': ['join by single sign-on', 'joined by single sign-on'],
  'sso link': ['link their work account', 'linked their work account'],
  'sso role': ['take a role from their groups', 'got a role from their groups'],
  'sso update': ['change single sign-on', 'changed single sign-on'],
  'sso check': ['check single sign-on', 'checked single sign-on'],
  'messages send': ['send a message', 'sent a message'],
  'users list': ['list the team’s accounts', 'listed the team’s accounts'],
  'approvals decide': ['answer an approval', 'answered an approval'],
  'reflection update': ['turn reflection on or off', 'turned reflection on or off'],
  'reflection run': ['ask for a reflection', 'asked for a reflection'],
  'plans import': ['turn a plan into tasks', 'turned a plan into tasks'],
  'files save': ['save a file', 'saved a file'],
  'files upload': ['upload a file', 'uploaded a file'],
  'files mkdir': ['make a folder', 'made a folder'],
  'files move': ['move a file', 'moved a file'],
  'files remove': ['delete a file', 'deleted a file'],
  'embeddings set': ['choose the embedding model', 'chose the embedding model'],
  'embeddings clear': ['remove the embedding model', 'removed the embedding model'],
  'grants withdraw': ['stop always allowing tools', 'stopped always allowing tools'],
  'terminals run': ['run a command in a terminal', 'ran a command in a terminal'],
  'edits undo': ['undo a turn’s edits', 'undid a turn’s edits'],
  'edits redo': ['redo a turn’s edits', 'redid a turn’s edits'],
  'skills import': ['import skills', 'imported skills'],
  'skills import-git': ['import skills from git', 'imported skills from git'],
  'skills draft': ['draft a skill', 'drafted a skill'],
  'skills approve': ['approve a skill', 'approved a skill'],
  'mcp-servers finish-login': ['log in to an MCP server', 'logged in to an MCP server'],
  'tools mcp': ['use Covey through MCP', 'used Covey through MCP'],
  'stop engage': ['stop the team’s runs', 'stopped the team’s runs'],
  'stop lift': ['lift the emergency stop', 'lifted the emergency stop'],
  'retention update': ['change how long records are kept', 'changed how long records are kept'],
  'retention apply': ['remove old records', 'removed old records'],
  'backups schedule': ['change the schedule of backups', 'changed the schedule of backups'],
  'backups restore': ['restore a backup', 'restored a backup'],
  'backups undo': ['undo a restore', 'undid a restore'],
  'audit export': ['export the audit log', 'exported the audit log'],
  'ledger export': ['export the ledger', 'exported the ledger'],
};

function sharingPhrase({ details, subject_name }: AuditEntry, recipient: string): Forms {
  const unnamed = details.agent_id ? 'an agent' : details.project_id ? 'a project' : 'a chat';
  const what = subject_name ? `“${subject_name}”` : unnamed;
  const rest = `${what} with ${details.team ? 'the team' : recipient}`;
  if (details.access === 'none') return [`stop sharing ${rest}`, `stopped sharing ${rest}`];
  const purpose = details.access === 'view' ? 'to view' : 'to take part';
  return [`share ${rest}, ${purpose}`, `shared ${rest}, ${purpose}`];
}

/** Words for the entries whose details say more than their action does. */
function phraseFromDetails(entry: AuditEntry, recipient: string): Forms | undefined {
  const { action, details, subject_name } = entry;
  const regular = (verb: string, rest: string): Forms => [`${verb} ${rest}`, `${verb}d ${rest}`];
  const person = subject_name ?? 'a person';
  if (action === 'users update' && typeof details.active === 'boolean')
    return regular(details.active ? 'restore' : 'deactivate', person);
  if (action === 'users update' && typeof details.role === 'string')
    return regular('change', `the role of ${person} to ${details.role}`);
  // The app sets a newcomer's time zone by itself.
  if (action === 'account update' && !('name' in details))
    return ['set their time zone', 'set their time zone'];
  if (action === 'tools use') return regular('use', `the tool ${String(details.tool)}`);
  if (action === 'shares set') return sharingPhrase(entry, recipient);
  if (action === 'budgets create' && typeof details.usd === 'number')
    return regular('create', `a budget of ${formatUsd(details.usd)} per ${String(details.period)}`);
  if (action === 'budgets update' && typeof details.usd === 'number')
    return regular('change', `a budget to ${formatUsd(details.usd)}`);
}

/**
 * What follows the person's name. An action with no words here goes by its command's name.
 * `recipient` names the person whom the details point to.
 */
export function describeDeed(entry: AuditEntry, recipient: string): string {
  const { action, outcome, subject_name } = entry;
  const say = ([tried, done]: Forms) => (outcome === 'done' ? done : `tried to ${tried}`);
  const [noun = '', verb = ''] = action.split(' ');
  const phrase = phraseFromDetails(entry, recipient) ?? PHRASES[action];
  const [forms, one] = [VERBS[verb], TOPICS[noun]?.one];
  if (phrase) return say(phrase);
  if (!forms || !one) return `${say(['run', 'ran'])} “${action}”`;
  if (!subject_name) return `${say(forms)} ${one}`;
  if (noun === 'users') return `${say(forms)} ${subject_name}`;
  return `${say(forms)} ${one.replace(/^an?/, 'the')} “${subject_name}”`;
}
