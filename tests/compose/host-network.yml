# The tests' own engine has no network for containers while it builds.

services:
  nginx: { build: { network: host } }
  sandbox: { build: { network: host } }
  secrets: { build: { network: host } }
