# Opens Redis to workers on other machines, with a password and TLS. See docs/compose.md.
#
#   docker compose -f docker-compose.yml -f docker-compose.remote.yml up --build

x-login: &login
  environment:
    SICHUAN_BROKER: redis://:${SICHUAN_PASSWORD:?set it to a long string of letters and digits}@redis:6379

services:
  redis:
    environment:
      REDISCLI_AUTH: ${SICHUAN_PASSWORD:?set it to a long string of letters and digits}
    # The password goes in on standard input, so that no process list shows it.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        save ""
        requirepass "$$REDISCLI_AUTH"
        tls-port 6380
        tls-cert-file /tls/redis.crt
        tls-key-file /tls/redis.key
        tls-auth-clients no
        END
    ports:
      - ${SICHUAN_LISTEN:-0.0.0.0:6380}:6380
    volumes:
      - ${SICHUAN_TLS:-./tls}/redis.crt:/tls/redis.crt:ro
      - ${SICHUAN_TLS:-./tls}/redis.key:/tls/redis.key:ro

  producer: *login
  worker: *login
  collector: *login
  flower: *login
  metrics: *login
