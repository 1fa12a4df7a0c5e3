# Runs nginx and the services on the first host's PostgreSQL, Redis and sandbox: see docs/scaling.md.

x-joined: &joined
  environment:
    COVEY_SANDBOX_URL: ${COVEY_SANDBOX_URL:?Copy .env from the first host, as docs/scaling.md says}

services:
  chat: { <<: *joined, depends_on: !override [nginx] }
  connectors: { <<: *joined, depends_on: !override [nginx] }
  scheduler: { <<: *joined, depends_on: !override [nginx] }
  missions: { <<: *joined, depends_on: !override [nginx] }

  # Without the files, a backup made here would not be whole.
  storage:
    depends_on: !override [nginx]
    environment: { COVEY_BACKUPS: '', COVEY_SANDBOX_FOLDERS: '' }

  secrets: { entrypoint: [bash, -c, ':'] } # it is here to build the services' image
  sandbox: { profiles: [first-host] }
  postgres: { profiles: [first-host] }
  redis: { profiles: [first-host] }
