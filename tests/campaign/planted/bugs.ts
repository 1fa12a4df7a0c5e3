// Bugs to plant, one at a time, in a copy of the source. Each is a mistake that someone could make.

import type { RuleName } from '../checker/rules.ts';

export interface Bug {
  /** The rule that must catch it, and what that must say. */
  rule: RuleName;
  says: RegExp;
  file: string;
  /** A text that the file has exactly once, and what takes its place. */
  edit: [string, string];
  /** The faults and the paths of a campaign short enough to run for each bug. */
  kinds: string;
  paths: string;
}

export const BUGS: Record<string, Bug> = {
  'accepts-before-the-disk': {
    rule: 'once',
    says: /was accepted and is lost/,
    file: 'common/db/pool.c',
    edit: ['SET jit = off;', 'SET jit = off; SET synchronous_commit = off;'],
    kinds: 'kill-postgres',
    paths: 'chat',
  },
  'forgets-keys': {
    rule: 'once',
    says: /was stored 2 times/,
    file: 'common/chat/run_enqueue.c',
    edit: ['.dedupe_key = request->dedupe_key', '.dedupe_key = NULL'],
    kinds: 'cut-clients',
    paths: 'chat',
  },
  'newest-first': {
    rule: 'order',
    says: /wrote after the later run/,
    file: 'common/chat/run_state.c',
    edit: ['ORDER BY turn LIMIT 1', 'ORDER BY turn DESC LIMIT 1'],
    kinds: 'empty-redis',
    paths: 'chat',
  },
  'ignores-blockers': {
    rule: 'order',
    says: /did not wait for its blocker/,
    file: 'migrations/0025_work.sql',
    edit: ["b.status <> 'completed'", "b.status = 'failed'"],
    kinds: 'kill-missions',
    paths: 'task',
  },
  'fails-at-one-crash': {
    rule: 'answered',
    says: /was failed: The server stopped/,
    file: 'common/chat/run_report.c',
    edit: ['++state.crashes >= MAX_CRASHES', '++state.crashes >= 1'],
    kinds: 'kill-chat',
    paths: 'chat',
  },
  'repeats-a-begun-call': {
    rule: 'effects',
    says: /had its effect 2 times/,
    file: 'services/chat/turn/calls_step.c',
    edit: [
      'call->is_admitted = tool->boundary == BOUNDARY_DURABLE_WAIT && ',
      'call->is_admitted = ',
    ],
    kinds: 'kill-chat',
    paths: 'shell|web|mcp',
  },
  'lets-curl-repeat': {
    rule: 'effects',
    says: /had its effect \d times/,
    file: 'services/chat/tools/web.c',
    edit: ['.once = web->body != NULL', '.once = false'],
    kinds: 'cut-tools',
    paths: 'web',
  },
  'overlooks-reservations': {
    rule: 'caps',
    says: /by the provider's bill/,
    file: 'migrations/0008_money.sql',
    edit: ['unspent - held <', 'unspent <'],
    kinds: 'empty-redis',
    paths: 'budget|mission',
  },
  'resends-what-it-found': {
    rule: 'deliveries',
    says: /on slack\w* 2 times/,
    file: 'services/connectors/out/delivery.c',
    edit: ['id ? SEARCH_FOUND : SEARCH_NOT_THERE', 'SEARCH_NOT_THERE'],
    kinds: 'platforms-lie',
    paths: 'slack',
  },
  'confuses-conversations': {
    rule: 'deliveries',
    says: /went to conversation/,
    file: 'services/connectors/in/inbox.c',
    edit: [
      'g_strconcat(bot->id.text, conversation, NULL)',
      'g_strdup_printf("%s%.1s", bot->id.text, conversation)',
    ],
    kinds: 'empty-redis',
    paths: 'slack',
  },
  'never-frees-reservations': {
    rule: 'stuck',
    says: /reservation .* is held/,
    file: 'common/money/ledger.c',
    edit: ['WHERE expires_at < now()', 'WHERE expires_at < now() AND held = 0'],
    kinds: 'kill-chat',
    paths: 'chat',
  },
  'keeps-half-a-reply': {
    rule: 'history',
    says: /kept a reply that the provider broke off/,
    file: 'services/chat/turn/reply_step.c',
    edit: ['    if (whole)\n', '    if (whole || reply->text->len > 0)\n'],
    kinds: 'provider-lies',
    paths: 'chat',
  },
  'sweeps-late': {
    rule: 'recovery',
    says: /after kill-chat/,
    file: 'common/chat/run_report.c',
    edit: ["'running' AND deadline < now()", "'running' AND deadline < in_ms(-11000)"],
    kinds: 'kill-chat',
    paths: 'chat',
  },
  'trusts-redis': {
    rule: 'sound',
    says: /ended by itself/,
    file: 'common/redis/queue.c',
    edit: ['!reply || reply->elements == 0', 'reply->elements == 0'],
    kinds: 'kill-redis',
    paths: 'chat',
  },
  'fails-everything': {
    rule: 'shares',
    says: /only 0 of/,
    file: 'services/chat/turn/turn.c',
    edit: ['progress.steps >= turn->lineup->max_steps', 'progress.steps < turn->lineup->max_steps'],
    kinds: 'empty-redis',
    paths: 'chat',
  },
};
