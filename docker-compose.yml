# `docker compose up -d` runs Covey: see docs/deploy.md. Settings go in .env, which may be absent.

x-confined: &confined
  init: true
  read_only: true
  tmpfs: ['/tmp:size=16m,mode=1777']
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: '3' }

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  args: [DEBIAN_IMAGE, SANDBOX_PACKAGES, CODING_AGENTS, SANDBOX_NPM_PACKAGES]

x-checked: &checked
  interval: 30s # each check has the engine start a process
  start_period: 10m # an upgrade backs up and migrates first

x-settings: &settings
  DATABASE_URL_FILE: /run/secrets/services/database-url
  REDIS_URL_FILE: /run/secrets/services/redis-url
  COVEY_MASTER_KEY_FILE: /run/secrets/services/master.key
  COVEY_SANDBOX_KEY_FILE: /run/secrets/sandbox/key
  COVEY_INTERNAL_URL: unix:/run/covey/sockets/nginx.sock
  COVEY_HTTPS_PORT: '' # where nginx is published, which need not be the public port
  COVEY_SOCKET: /tmp/service.sock
  COVEY_URL: http://127.0.0.1:${COVEY_PORT:-8470}

x-service: &service
  <<: *confined
  image: ${IMAGE_PREFIX:-covey}-service
  pull_policy: never # `secrets` builds it
  env_file: [{ path: .env, required: false }]
  environment:
    <<: *settings
    COVEY_ADMIN_PASSWORD: '' # these two are for storage alone
    COVEY_BACKUP_PASSPHRASE: ''
  volumes:
    - sockets:/run/covey/sockets
    - service-secrets:/run/secrets/services:ro
    - sandbox-secrets:/run/secrets/sandbox:ro
  networks: [default, data]
  stop_grace_period: 1m
  healthcheck:
    <<: *checked
    test: [CMD, covey-storage, probe] # any of the programs can ask
  depends_on: # which also stops these last, as draining needs them
    nginx: { condition: service_started }
    sandbox: { condition: service_started }
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

x-after-secrets: &after-secrets
  secrets: { condition: service_completed_successfully }

services:
  nginx:
    <<: *confined
    extends:
      file: deploy/compose/ports.yml
      service: http${COVEY_DOMAIN:+s}
    image: ${IMAGE_PREFIX:-covey}-nginx
    build: { <<: *build, target: nginx }
    pull_policy: never
    environment: # a name without a value is taken from .env
      COVEY_PUBLIC_URL:
      COVEY_TRUSTED_PROXIES:
    volumes:
      - sockets:/run/covey/sockets
      - sandbox-socket:/run/covey/sandbox:ro
      - certificates:/var/lib/covey/certificates
      - nginx-scratch:/var/lib/covey/scratch
    networks: [front]
    healthcheck:
      <<: *checked
      test: curl --fail --head --silent --unix-socket /run/covey/sockets/nginx.sock localhost/api/openapi.json

  chat:
    <<: *service
    command: serve chat
    scale: ${COVEY_CHAT_COPIES:-1}

  connectors:
    <<: *service
    command: serve connectors
    scale: ${COVEY_CONNECTORS_COPIES:-1}

  scheduler:
    <<: *service
    command: serve scheduler
    scale: ${COVEY_SCHEDULER_COPIES:-1}

  missions:
    <<: *service
    command: serve missions
    scale: ${COVEY_MISSIONS_COPIES:-1}

  storage:
    <<: *service
    command: serve storage
    scale: ${COVEY_STORAGE_COPIES:-1}
    working_dir: /var/lib/covey/backups
    environment:
      <<: *settings
      COVEY_BACKUPS: /var/lib/covey/backups
      COVEY_SANDBOX_FOLDERS: /var/lib/covey/folders
      TMPDIR: /var/lib/covey/scratch
    volumes:
      - sockets:/run/covey/sockets
      - service-secrets:/run/secrets/services # `covey rotate-key` writes here
      - sandbox-secrets:/run/secrets/sandbox:ro
      - folders:/var/lib/covey/folders
      - ${COVEY_BACKUPS:-backups}:/var/lib/covey/backups
      - storage-scratch:/var/lib/covey/scratch

  sandbox:
    <<: *confined
    image: ${IMAGE_PREFIX:-covey}-sandbox
    build: { <<: *build, target: sandbox }
    pull_policy: never
    security_opt: # what bubblewrap needs, and why: docs/deploy.md
      - no-new-privileges:true
      - seccomp=deploy/container/seccomp.json
      - apparmor=${SANDBOX_APPARMOR:-unconfined}
      - systempaths=unconfined
    environment:
      COVEY_SOCKET: /run/covey/sandbox/sandbox.sock
      COVEY_SANDBOX_FOLDERS: /var/lib/covey/folders
      COVEY_SANDBOX_KEY_FILE: /run/secrets/sandbox/key
      COVEY_SANDBOX_KEY:
      COVEY_SANDBOX_BACKGROUND:
      COVEY_SANDBOX_BACKGROUND_SECONDS:
      COVEY_SANDBOX_COMMANDS:
      COVEY_SANDBOX_FILE_MB:
      COVEY_SANDBOX_HIDDEN:
      COVEY_SANDBOX_GIT_CA:
      COVEY_SANDBOX_IDLE_SECONDS:
      COVEY_SANDBOX_SERVERS:
      COVEY_SANDBOX_TERMINALS:
      COVEY_SANDBOX_TERMINAL_IDLE_SECONDS:
      COVEY_SANDBOX_MEMORY_MB:
      COVEY_SANDBOX_PROCESSES:
      COVEY_SANDBOX_SECONDS:
      COVEY_SANDBOX_SPARE_DISK_MB:
      COVEY_ALLOW_ADDRESSES:
      COVEY_DRAIN_MS:
      COVEY_LOG_LEVEL:
    volumes:
      - sandbox-socket:/run/covey/sandbox
      - sandbox-secrets:/run/secrets/sandbox:ro
      - folders:/var/lib/covey/folders
    networks: [sandbox]
    stop_grace_period: 1m
    healthcheck:
      <<: *checked
      test: [CMD, /opt/covey/covey-sandbox, probe]
    depends_on: *after-secrets

  postgres:
    <<: *confined
    image: ${POSTGRES_IMAGE:-postgres:15-bookworm}
    user: postgres
    command: >-
      postgres -c config_file=/run/secrets/postgres/postgresql.conf -c listen_addresses=*
      -c max_connections=${POSTGRES_CONNECTIONS:-300}
    environment:
      POSTGRES_USER: covey
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres/password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C.UTF-8
    tmpfs: ['/tmp:size=16m,mode=1777', '/run/postgresql:size=1m,uid=999,gid=999']
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-secrets:/run/secrets/postgres:ro
    networks: [data]
    stop_signal: SIGINT
    stop_grace_period: 1m
    healthcheck:
      <<: *checked
      interval: 5s # the services start once it has passed
      # Over TCP, which the server that runs only for the first set-up does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=covey]
    depends_on: *after-secrets

  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-redis:7-bookworm}
    user: redis
    command: [redis-server, /run/secrets/redis/redis.conf, --save, '', --hz, '2']
    tmpfs: ['/data:size=1m,mode=1777']
    volumes: ['redis-secrets:/run/secrets/redis:ro']
    networks: [data]
    healthcheck:
      <<: *checked
      test: REDISCLI_AUTH=$$(cat /run/secrets/redis/password) redis-cli ping | grep PONG
    depends_on: *after-secrets

  # Runs once at each start, and makes the keys and passwords that are missing.
  secrets:
    <<: *confined
    image: ${IMAGE_PREFIX:-covey}-service
    build: { <<: *build, target: service }
    pull_policy: never
    entrypoint: [secrets]
    command: [make]
    restart: 'no'
    environment:
      DATABASE_URL:
      REDIS_URL:
      COVEY_MASTER_KEY:
      COVEY_PRIVATE_ADDRESS:
      COVEY_PUBLIC_URL: ${COVEY_PUBLIC_URL:-${COVEY_DOMAIN:+https://${COVEY_DOMAIN}}}
      COVEY_SANDBOX_KEY:
    volumes:
      - service-secrets:/run/secrets/services
      - sandbox-secrets:/run/secrets/sandbox
      - postgres-secrets:/run/secrets/postgres
      - redis-secrets:/run/secrets/redis
      - models:/var/lib/covey/models # to give it its owner
    network_mode: none

  # With COMPOSE_PROFILES=model in .env. Covey finds it at http://model:8080/v1.
  model:
    <<: *confined
    profiles: [model]
    image: ${MODEL_IMAGE:-ghcr.io/ggml-org/llama.cpp:server}
    user: 8470:8470
    environment:
      LLAMA_ARG_HF_REPO: ${MODEL:-Qwen/Qwen3-4B-GGUF:Q4_K_M}
      LLAMA_ARG_CTX_SIZE: ${MODEL_CONTEXT:-16384}
      LLAMA_ARG_HOST: 0.0.0.0
      LLAMA_ARG_PORT: 8080
      LLAMA_ARG_JINJA: '1' # for tool calls
      LLAMA_CACHE: /models
    volumes: ['models:/models']
    healthcheck:
      <<: *checked
      test: curl --fail --silent localhost:8080/health
    depends_on: *after-secrets

# Requests travel over Unix sockets, so nginx and the sandbox each have a network to themselves.
networks:
  front:
  sandbox:
  data: { internal: true }

volumes:
  postgres:
  folders:
  backups:
  certificates:
  models:
  service-secrets:
  sandbox-secrets:
  postgres-secrets:
  redis-secrets:
  sockets:
  sandbox-socket:
  nginx-scratch:
  storage-scratch:
