# The official PostgreSQL image with the extension, for a laptop or CI.  docs/development.md explains it.
ARG POSTGRES=18

FROM postgres:${POSTGRES} AS build
RUN command -v apt-get || { echo 'The -alpine images are not served. Choose a Debian one, such as POSTGRES=18.' >&2; exit 1; }
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev libssl-dev make "postgresql-server-dev-$PG_MAJOR"
WORKDIR /snowflake
COPY . .
RUN make clean && make && make install DESTDIR=/staged

FROM postgres:${POSTGRES}
COPY --from=build /staged /

# Every container is node 1, so this is no set-up for servers whose rows will meet.  A command of your own has to set
# snowflake.node_id too.
CMD ["postgres", "-c", "snowflake.node_id=1", "-c", "snowflake.epoch=twitter"]
