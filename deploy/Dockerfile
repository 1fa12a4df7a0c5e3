# Covey's images: the targets `service`, `nginx` and `sandbox`, and `backend` for docs/backends.md.
# What changes least comes first.

ARG DEBIAN_IMAGE=debian:bookworm-slim

FROM $DEBIAN_IMAGE AS base
ARG DEBIAN_FRONTEND=noninteractive
# A new volume takes the owner of the folder that it is first mounted on.
RUN groupadd --gid 8470 covey \
    && useradd --uid 8470 --gid covey --home-dir /nonexistent --shell /usr/sbin/nologin covey \
    && install --directory --owner=covey --group=covey \
        /run/covey/sockets /run/covey/sandbox \
        /run/secrets/services /run/secrets/sandbox /run/secrets/postgres /run/secrets/redis \
        /var/lib/covey/backups /var/lib/covey/certificates /var/lib/covey/folders \
        /var/lib/covey/models /var/lib/covey/scratch

# A stage of its own, so that the tools are installed again only if this list changes.
FROM base AS package-list
COPY deploy/install-packages /
RUN bash /install-packages --list build >/packages

FROM base AS tools
ARG DEBIAN_FRONTEND=noninteractive
COPY --from=package-list /packages /
RUN apt-get update && xargs apt-get install --yes --no-install-recommends make </packages
WORKDIR /covey

FROM base AS web-tools
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates make nodejs npm
WORKDIR /covey
COPY web/package*.json web/
COPY mk/web.mk mk/
RUN make --file=mk/web.mk web/node_modules/.package-lock.json

FROM base AS nginx-packages
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates curl dehydrated jq nginx openssl \
    && rm -rf /var/lib/apt/lists/*

# To give agents more programs, name their Debian packages in SANDBOX_PACKAGES.
FROM base AS sandbox-packages
ARG DEBIAN_FRONTEND=noninteractive
ARG SANDBOX_PACKAGES=
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        bubblewrap poppler-utils ripgrep universal-ctags \
        libcurl4 libfcgi0ldbl libglib2.0-0 libhiredis0.14 libjansson4 libpq5 libseccomp2 \
        libarchive13 libbsd0 libsodium23 libxml2 \
        ca-certificates curl file git jq less make netbase nodejs npm patch procps python3 \
        python3-pip python3-venv python-is-python3 sqlite3 tzdata unzip wget xz-utils zip \
        $SANDBOX_PACKAGES \
    && rm -rf /var/lib/apt/lists/*
ARG SANDBOX_NPM_PACKAGES=
RUN [ -z "$SANDBOX_NPM_PACKAGES" ] \
    || { npm install --global $SANDBOX_NPM_PACKAGES && rm -rf /root/.npm; }
ARG CODING_AGENTS=
COPY deploy/install-coding-agents /opt/covey/
RUN [ -z "$CODING_AGENTS" ] \
    || { bash /opt/covey/install-coding-agents $CODING_AGENTS && rm -rf /root/.npm; }

FROM tools AS programs
COPY mk/c.mk mk/
COPY migrations migrations
COPY skills skills
COPY docs docs
COPY deploy/container/seccomp.json deploy/container/
COPY common common
COPY services services
COPY cli cli
RUN make --file=mk/c.mk --jobs="$(nproc)" programs CFLAGS=-g0 LDFLAGS=-s

FROM web-tools AS web
COPY web web
COPY --from=programs /covey/build/openapi.json build/
RUN touch web/node_modules/.package-lock.json && make --file=mk/web.mk build/web/index.html

# A checkout may be readable by its owner alone.
FROM base AS scripts
COPY nginx /covey/nginx
COPY deploy /covey/deploy
RUN chmod -R a+rX /covey

FROM tools AS service-root
COPY --from=programs /covey/build/bin /usr/local/bin
COPY deploy/container/gather-root /
RUN rm /usr/local/bin/covey-sandbox /usr/local/bin/covey-inside /usr/local/bin/covey-parse \
    && bash /gather-root /gathered

FROM scratch AS service
COPY --from=service-root /gathered /
COPY --from=base --chown=8470:8470 /run/covey /run/covey
COPY --from=base --chown=8470:8470 /run/secrets /run/secrets
COPY --from=base --chown=8470:8470 /var/lib/covey /var/lib/covey
COPY --from=scripts /covey/deploy /opt/covey/deploy
ENV PATH=/usr/local/bin:/usr/bin:/opt/covey/deploy/container
USER 8470:8470

FROM sandbox-packages AS sandbox
COPY --from=programs /covey/build/bin/covey-sandbox /covey/build/bin/covey-inside \
    /covey/build/bin/covey-parse /opt/covey/
USER 8470:8470
CMD ["bash", "-c", "ulimit -n hard && exec /opt/covey/covey-sandbox"]

FROM sandbox-packages AS backend
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update \
    && apt-get install --yes --no-install-recommends nginx openssl \
    && rm -rf /var/lib/apt/lists/*
COPY --from=sandbox /opt/covey /opt/covey
COPY --from=scripts /covey/deploy/backend /opt/covey/covey-backend
ENV COVEY_BACKEND_HOME=/var/lib/covey/folders
USER 8470:8470
CMD ["/opt/covey/covey-backend", "serve"]

FROM nginx-packages AS nginx
COPY --from=web /covey/build /opt/covey/build
COPY --from=scripts /covey /opt/covey
USER 8470:8470
CMD ["/opt/covey/deploy/container/nginx"]
