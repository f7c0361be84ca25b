#!/bin/sh
# Make a self-signed certificate for docker-compose.remote.yml: `make-tls.sh HOST [FOLDER]`
# HOST is the name or IPv4 address at which other machines reach this one.
set -eu
host=$1
folder=${2:-tls}
case $host in
    *[!0-9.]*) name=DNS:$host ;;
    *) name=IP:$host ;;
esac
mkdir -p "$folder"
# The folder keeps the key private here; the key itself must be readable by Redis's own user.
chmod 700 "$folder"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 825 \
    -subj "/CN=sichuan" -addext "subjectAltName=$name" \
    -keyout "$folder/redis.key" -out "$folder/redis.crt"
chmod 644 "$folder/redis.key" "$folder/redis.crt"
