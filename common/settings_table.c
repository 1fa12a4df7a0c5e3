#include "common/settings_table.h"

Settings settings;
const char *master_key_list;

enum { HOUR_MS = 3600 * 1000 };

#define NUMBER(member, default_, min_, max_)                                                       \
    .number = &settings.member, .fallback = #default_, .min = (min_), .max = (max_)

const Setting settings_table[] = {
    { .heading = "Where people reach it", .about = "[HTTPS](https.md) explains the choices." },
    { "COVEY_PORT", .shown_default = "`8470`", .about = "The port for plain HTTP" },
    { "COVEY_LISTEN", .shown_default = "`127.0.0.1`",
      .about = "IP address to listen on; `0.0.0.0` for every IPv4 one" },
    { "COVEY_DOMAIN", .text = &settings.domain, .withheld = true,
      .about = "Serve HTTPS under this name, with a certificate that renews itself" },
    { "COVEY_HTTP_PORT", .shown_default = "`80`",
      .about = "With a domain: the port for the authority's check, and for redirects" },
    { "COVEY_HTTPS_PORT", .shown_default = "`443`", .about = "With a domain: the port for HTTPS" },
    { "COVEY_ACME_EMAIL", .about = "An address for the certificate authority to write to" },
    { "COVEY_ACME_URL", .shown_default = "Let's Encrypt",
      .about = "The authority's ACME directory" },
    { "COVEY_ACME_CA", .about = "A file of certificates to trust for that address" },
    { "COVEY_PUBLIC_URL", .text = &settings.public_url, .withheld = true,
      .shown_default = "from the domain",
      .about =
          "The address at which people reach Covey, such as `https://covey.example.com`. Links,"
          " webhooks and single sign-on use it" },
    { "COVEY_TRUSTED_PROXIES",
      .about = "Proxies whose forwarding headers are believed: addresses or ranges, such as "
               "`127.0.0.1,172.16.0.0/12`" },
    { "COVEY_URL", .text = &settings.url, .fallback = "http://127.0.0.1:8470",
      .about = "Where the [CLI](cli.md) connects. Without a public address, the links that Covey "
               "prints use it too" },
    { "COVEY_TOKEN", .about = "As whom the CLI connects" },

    { .heading = "Data", .about = "See [backups](backup.md), and [several hosts](scaling.md)." },
    { "COVEY_HOME", .shown_default = "`~/.local/share/covey`",
      .about = "Folder for all data, sockets and logs; created if missing. The default follows "
               "`XDG_DATA_HOME`" },
    { "DATABASE_URL", .text = &settings.database_url, .required = true, .withheld = true,
      .shown_default = "a private server",
      .about =
          "A PostgreSQL 15 or later, as a libpq URL. The database must be Covey's alone, with "
          "encoding UTF8, and no pooler between. Over a network that is not private, add `?sslmode=verify-full`: libpq otherwise trusts any server" },
    { "REDIS_URL", .text = &settings.redis_url, .required = true, .withheld = true,
      .shown_default = "a private server",
      .about = "`redis://[user:password@]host:port/db` or `unix:///path`; no TLS" },
    { "COVEY_MASTER_KEY", .text = &master_key_list, .required = true, .withheld = true,
      .shown_default = "made at first start",
      .about =
          "64 hex digits that [encrypt stored secrets](security.md#the-master-key). Older keys "
          "may follow, after commas or on lines of their own" },
    { "COVEY_BACKUPS", .text = &settings.backups, .withheld = true,
      .shown_default = "`backups/` in the home",
      .about = "Folder for the backups that Covey takes by itself" },
    { "COVEY_BACKUP_PASSPHRASE", .text = &settings.backup_passphrase, .withheld = true,
      .about = "Encrypts backups" },

    { .heading = "People and agents",
      .about = "An admin who connects a [provider](providers.md) is also offered keys such as "
               "`OPENAI_API_KEY`." },
    { "COVEY_ADMIN_EMAIL", .text = &settings.admin_email,
      .about = "With the next: creates the first admin, without the link" },
    { "COVEY_ADMIN_PASSWORD", .text = &settings.admin_password,
      .about = "That admin's first password" },
    { "COVEY_ALLOW_ADDRESSES", .text = &settings.allowed_addresses, .fallback = "",
      .about = "Private addresses that agents may reach after all, such as "
               "`10.0.0.5:443,[fd00::5]:80`" },
    { "SSL_CERT_FILE", .shown_default = "the system's",
      .about = "The bundle of authorities that [providers](providers.md) and other servers are "
               "checked against" },
    { "COVEY_APPROVAL_MS", NUMBER(approval_ms, 86400000, 100, 24 * 24 * HOUR_MS),
      .about = "How long an approval or a question waits for its answer" },
    { "COVEY_WORKER_DEPTH", NUMBER(worker_depth, 3, 1, 8),
      .about = "How many levels of workers there may be, each sent by the one before" },
    { "COVEY_LOG_LEVEL", .text = &settings.log_level, .fallback = "info",
      .about = "`info` or `debug`" },

    { .heading = "Tuning",
      .about = "Times are in milliseconds. [Scaling](scaling.md) explains the copies." },
    { "COVEY_CHAT_COPIES", .shown_default = "`1`",
      .about = "Processes of the chat service, up to 64. nginx skips one that is down" },
    { "COVEY_CONNECTORS_COPIES", .shown_default = "`1`", .about = "The same for connectors" },
    { "COVEY_SCHEDULER_COPIES", .shown_default = "`1`", .about = "The same for scheduler" },
    { "COVEY_MISSIONS_COPIES", .shown_default = "`1`", .about = "The same for missions" },
    { "COVEY_STORAGE_COPIES", .shown_default = "`1`", .about = "The same for storage" },
    { "COVEY_DB_POOL", NUMBER(db_pool, 8, 1, 1000),
      .about = "Database connections for each process" },
    { "COVEY_MAX_RUNS", NUMBER(max_runs, 4096, 1, 100000),
      .about = "Runs that one chat process works on at once; [one person](budgets.md#fair-shares) "
               "gets up to three quarters" },
    { "COVEY_LEASE_MS", NUMBER(lease_ms, 6000, 300, HOUR_MS),
      .about = "How long a dead process keeps its runs before another takes them" },
    { "COVEY_KEEPALIVE_MS", NUMBER(keepalive_ms, 15000, 50, HOUR_MS),
      .about = "Time between keep-alives on an event stream" },
    { "COVEY_MODEL_SILENCE_MS", NUMBER(model_silence_ms, 300000, 100, HOUR_MS),
      .about = "How long a model may send nothing before the call counts as failed" },
    { "COVEY_RETRY_MS", NUMBER(retry_ms, 500, 1, 60000),
      .about = "First pause before a failed model call is tried again" },
    { "COVEY_PLATFORM_MS", NUMBER(platform_ms, 15000, 50, HOUR_MS),
      .about = "The longest wait for a chat platform's answer" },
    { "COVEY_CATCH_UP_MS", NUMBER(catch_up_ms, 1000, 1, HOUR_MS),
      .about = "The gap between late [schedules](schedules.md) as they catch up after downtime" },
    { "COVEY_SWARM_AGENTS", NUMBER(swarm_agents, 100, 1, 10000),
      .about = "The most agents in one [swarm](swarms.md)" },
    { "COVEY_PREVIEW_MS", NUMBER(preview_ms, 1000, 10, HOUR_MS),
      .about = "How long a reply must take before it is streamed to a chat platform" },
    { "COVEY_DRAIN_MS", NUMBER(drain_ms, 5000, 0, HOUR_MS),
      .about = "How long a stopping service lets its work finish" },

    { .heading = "The sandbox",
      .about = "[The sandbox](sandbox.md) explains these limits. The first six apply to each "
               "command." },
    { "COVEY_SANDBOX_MEMORY_MB", NUMBER(sandbox_memory_mb, 1024, 16, 1048576),
      .about = "Memory of all its processes, with `/tmp` and `/dev/shm`" },
    { "COVEY_SANDBOX_PROCESSES", NUMBER(sandbox_processes, 512, 4, 100000),
      .about = "Processes and threads" },
    { "COVEY_SANDBOX_FILE_MB", NUMBER(sandbox_file_mb, 1024, 1, 1048576),
      .about = "Size of any one file" },
    { "COVEY_SANDBOX_OUTPUT_KB", NUMBER(sandbox_output_kb, 4096, 1, 65536),
      .about =
          "Output. Covey's services read this one, and it holds on every [backend](backends.md#limits-and-upgrades)" },
    { "COVEY_SANDBOX_SECONDS", NUMBER(sandbox_seconds, 1800, 1, 3600),
      .about = "The most time that an agent may ask for, up to 3600" },
    { "COVEY_SANDBOX_BACKGROUND_SECONDS", NUMBER(sandbox_background_seconds, 14400, 1, 604800),
      .about = "Time in the background" },
    { "COVEY_SANDBOX_SPARE_DISK_MB", NUMBER(sandbox_spare_disk_mb, 2048, 0, G_MAXINT),
      .about =
          "Disk space that commands, uploads and backups must leave free. PostgreSQL's log alone may grow by 1 GB" },
    { "COVEY_SANDBOX_COMMANDS", NUMBER(sandbox_commands, 64, 1, 4096),
      .about = "Commands at once. One person or folder may have an eighth" },
    { "COVEY_SANDBOX_BACKGROUND", NUMBER(sandbox_background, 32, 1, 4096),
      .about =
          "Background commands at once, besides those. One person or folder may have an eighth" },
    { "COVEY_SANDBOX_SERVERS", NUMBER(sandbox_servers, 64, 1, 4096),
      .about =
          "Processes of [MCP servers](mcp.md), [language servers](code.md) and [coding agents](coding-agents.md) at once. One person may have an eighth" },
    { "COVEY_SANDBOX_IDLE_SECONDS", NUMBER(sandbox_idle_seconds, 600, 1, 86400),
      .about = "How long such a process is kept without a request" },
    { "COVEY_SANDBOX_TERMINALS", NUMBER(terminals, 800, 1, 3000),
      .about = "[Terminals](terminals.md) at once. One person or project may have an eighth" },
    { "COVEY_SANDBOX_TERMINAL_IDLE_SECONDS", NUMBER(terminal_idle_seconds, 3600, 1, 86400),
      .about = "How long a terminal is kept while it prints nothing and nobody uses it" },
    { "COVEY_SANDBOX_HIDDEN", .text = &settings.sandbox_hidden, .fallback = "",
      .about = "More folders under `/usr` to hide from commands, between colons" },
    { "COVEY_SANDBOX_GIT_CA", .text = &settings.sandbox_git_ca,
      .about =
          "The certificate, as PEM text, of the authority behind your own [git server](git.md)" },
    { "COVEY_SANDBOX_KEY", .text = &settings.sandbox_key, .required = true,
      .shown_default = "made by Covey",
      .about = "Signs the other services' requests to the sandbox" },
    { "COVEY_SANDBOX_URL", .text = &settings.sandbox_url, .withheld = true,
      .about = "The internal listener of the host that has the sandbox, if it is not this one" },
    { "COVEY_PRIVATE_ADDRESS",
      .about = "In Compose: the address at which [other hosts](scaling.md) reach the first" },

    { .heading = "Set for you", .about = "These matter only if you start the services yourself." },
    { "COVEY_BIN", .shown_default = "`build/bin`", .about = "Folder of the services' programs" },
    { "COVEY_SOCKET", .text = &settings.socket, .about = "The socket at which a service listens" },
    { "COVEY_INTERNAL_URL", .text = &settings.internal_url, .required = true, .withheld = true,
      .about = "nginx's internal listener, as `unix:PATH` or a URL" },
    { "COVEY_SANDBOX_FOLDERS", .text = &settings.sandbox_folders,
      .about = "Where the sandbox keeps its folders" },
    { 0 },
};
