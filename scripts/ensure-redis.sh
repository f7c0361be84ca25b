#!/bin/sh
# Provide a Redis server if PATH has none: `ensure-redis.sh PREFIX`. Conda's goes into PREFIX.
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

if have redis-server || have valkey-server; then
    exit 0
fi
for conda in micromamba mamba conda; do
    if have $conda; then
        echo "Installing conda-forge's redis-server into $1" >&2
        $conda create --quiet --yes --prefix "$1" --override-channels --channel conda-forge redis-server >&2 && exit 0
    fi
done
if have apt-get; then
    echo "Installing Debian's redis-server" >&2
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq redis-server
elif have brew; then
    brew install redis
else
    echo "No redis-server or valkey-server on PATH, and no conda, apt-get or brew to install one." >&2
    exit 1
fi
