#!/bin/sh
# Build stand-ins for the official python and redis images, for machines that cannot pull them:
# `stand-in-images.sh PYTHON`. They are Debian 12, with the wheels that the Dockerfile installs,
# so that the build needs no network. Needs root and debootstrap.
set -eu
python=$1
project=$(cd "$(dirname "$0")/.." && pwd)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

if ! docker image inspect sichuan-stand-in-redis >/dev/null 2>&1; then
    debootstrap --variant=minbase --include=python3-venv,redis-server bookworm "$root/debian" >/dev/null
    rm -rf "$root"/debian/var/cache/apt/archives/*.deb
    tar -C "$root/debian" -c . | docker import \
        --change "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" - sichuan-stand-in-redis
fi

mkdir -p "$root/context"
"$python" -c "
import sys, tomllib
project = tomllib.load(open(sys.argv[1], 'rb'))
extras = project['project']['optional-dependencies']
needed = project['project']['dependencies'] + extras['delta'] + extras['monitor']
print(*needed, *project['build-system']['requires'], sep='\n')
" "$project/pyproject.toml" > "$root/requirements.txt"
# pip goes by this Python's markers, and redis-py needs one more package on Debian's.
echo async-timeout >> "$root/requirements.txt"
"$python" -m pip download --quiet --only-binary :all: --python-version 3.11.2 \
    --dest "$root/context/wheels" --requirement "$root/requirements.txt"
cat > "$root/context/Dockerfile" <<END
FROM sichuan-stand-in-redis
COPY wheels /wheels
ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels
END
docker build --quiet --tag sichuan-stand-in-python "$root/context"
