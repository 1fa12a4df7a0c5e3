# Offers this host's PostgreSQL, Redis and sandbox to other hosts: see docs/scaling.md.

x-address: &address ${COVEY_PRIVATE_ADDRESS:?Set it in .env to the address at which the other hosts reach this one}

services:
  nginx:
    environment: { COVEY_PRIVATE_ADDRESS: *address }
    ports: [{ host_ip: *address, published: 8471, target: 8471 }]
  postgres:
    networks: [hosts]
    ports: [{ host_ip: *address, published: 5432, target: 5432 }]
  redis:
    networks: [hosts]
    ports: [{ host_ip: *address, published: 6379, target: 6379 }]

networks:
  hosts: # `data` is internal, and so can publish nothing
