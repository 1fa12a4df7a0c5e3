# Limits that add up to 512 MiB, with no swap.

services:
  postgres: { mem_limit: 196m, memswap_limit: 196m }
  storage: { mem_limit: 152m, memswap_limit: 152m } # two passwords at once take 128 MiB
  sandbox: { mem_limit: 52m, memswap_limit: 52m }
  nginx: { mem_limit: 32m, memswap_limit: 32m }
  chat: { mem_limit: 24m, memswap_limit: 24m }
  connectors: { mem_limit: 14m, memswap_limit: 14m }
  scheduler: { mem_limit: 14m, memswap_limit: 14m }
  missions: { mem_limit: 14m, memswap_limit: 14m }
  redis: { mem_limit: 14m, memswap_limit: 14m }
