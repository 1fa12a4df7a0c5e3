// The operations that are not timed like the rest, and why.

const each = (reason: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, reason]));

export const UNTIMED: Record<string, string> = {
  backups_create: 'it starts a backup, which `backup` and `gigabytes` time',
  reflection_run: 'it starts model calls in the background, or is refused while they run',
};

/** These are timed only as far as their refusal. */
export const REFUSED: Record<string, string> = {
  ...each('it is already done', 'setup_finish'),
  ...each('it needs a code from a bot', 'identities_inspect', 'identities_link'),
  ...each("it needs a bot's signature; `slack` and `burst` time it", 'hooks_receive'),
  ...each('it needs a login at an authority', 'mcp-servers_finish-login'),
  ...each('it needs a provider; `sso` times it', 'sso_start', 'sso_callback'),
  ...each('it needs a public repository', 'skills_import-git'),
};

/** It starts to embed every passage, which would slow all that is timed after it. */
export const ONLY_AT_THE_END = 'embeddings_set';

/** These end a person's logins or count against them, so each is called by someone new. */
export const BY_A_NEWCOMER = /^account_(?!show|update|export)/;

const OUTSIDE_WORK: [RegExp, string][] = [
  [/^(account_(login|password|erase|\w+-totp)|users_create|links_redeem)$/, 'hashes a password'],
  [
    /^(files|code|git|terminals|extensions|mcp-servers)_|^(projects_delete$|plans_list|edits_(?!list))/,
    'may start or stop a sandboxed process',
  ],
  [/^(openai_complete|providers_(test|discover)|skills_draft)$/, 'calls a provider'],
  [/^(documents_fetch|subscriptions_ping)$/, 'calls a web server'],
];

export const outsideWork = (name: string) => OUTSIDE_WORK.find(([names]) => names.test(name))?.[1];
