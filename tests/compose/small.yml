# Limits that add up to 512 MiB, with no swap.

services:
  postgres: { mem_limit: 144m, memswap_limit: 144m }
  storage: { mem_limit: 160m, memswap_limit: 160m } # two passwords at once take 128 MiB
  sandbox: { mem_limit: 64m, memswap_limit: 64m }
  nginx: { mem_limit: 48m, memswap_limit: 48m }
  chat: { mem_limit: 32m, memswap_limit: 32m }
  connectors: { mem_limit: 16m, memswap_limit: 16m }
  scheduler: { mem_limit: 16m, memswap_limit: 16m }
  missions: { mem_limit: 16m, memswap_limit: 16m }
  redis: { mem_limit: 16m, memswap_limit: 16m }
