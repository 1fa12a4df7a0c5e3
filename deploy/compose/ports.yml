# nginx's ports. docker-compose.yml takes `https` if COVEY_DOMAIN is set, and otherwise `http`.

services:
  http:
    ports: ['${COVEY_LISTEN:-127.0.0.1}:${COVEY_PORT:-8470}:8470']

  https:
    ports:
      - ${COVEY_LISTEN:+${COVEY_LISTEN}:}${COVEY_HTTP_PORT:-80}:8080
      - ${COVEY_LISTEN:+${COVEY_LISTEN}:}${COVEY_HTTPS_PORT:-443}:8443
    environment:
      COVEY_HTTP_PORT: 8080
      COVEY_HTTPS_PORT: 8443
      COVEY_DOMAIN:
      COVEY_ACME_EMAIL:
      COVEY_ACME_URL:
      COVEY_ACME_CA: ${COVEY_ACME_CA:+/run/acme-ca.pem}
    volumes: ['${COVEY_ACME_CA:-/dev/null}:/run/acme-ca.pem:ro']
