# For an engine that can pull nothing: Debian's Redis and PostgreSQL, with the users, paths and
# variables of the official images.

FROM covey-test-debian AS redis
RUN useradd --system --uid 999 --user-group redis \
    && apt-get update && apt-get install --yes --no-install-recommends redis-server \
    && install --directory --owner=redis /data
VOLUME /data
WORKDIR /data

FROM covey-test-debian AS postgres
RUN useradd --system --uid 999 --user-group --home-dir /var/lib/postgresql postgres \
    && mkdir /etc/postgresql-common \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql-15 \
    && install --directory --owner=postgres --group=postgres --mode=1777 /var/lib/postgresql/data
ENV PATH=/usr/local/bin:/usr/bin:/bin:/usr/lib/postgresql/15/bin PGDATA=/var/lib/postgresql/data
VOLUME /var/lib/postgresql/data
COPY start-postgres /usr/local/bin/
RUN chmod 755 /usr/local/bin/start-postgres
ENTRYPOINT ["start-postgres"]
