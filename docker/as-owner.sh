#!/bin/sh
# Drop from root to the owner of a mounted path, then run a command: `as-owner PATH COMMAND...`
# So private input can be read, and output belongs to the user who made its folder.
set -eu
path=$1
shift

# Docker makes a missing folder as root. Release 0.2 opened such an output to everyone.
is_unclaimed() {
    [ "$(stat -c %u "$path")" = 0 ] && [ -d "$path" ] && [ -w "$path" ] || return 1
    [ -z "$(ls -A "$path")" ] || { [ -d "$path/.state" ] && [ "$(stat -c %a "$path")" = 777 ]; }
}

# A rootless engine shows the host's user as root, so root is then the right owner.
is_rootless() {
    ! grep -Eq '^ *0 +0 ' /proc/self/uid_map
}

# A path of root's falls to the owner of the Compose file, and failing that to the image's user.
owner=$(stat -c %u:%g "$path")
if [ "${owner%:*}" = 0 ] && is_unclaimed && [ -e /compose.yml ]; then
    owner=$(stat -c %u:%g /compose.yml)
fi
if [ "${owner%:*}" = 0 ] && ! is_rootless; then
    owner=$(id -u sichuan):$(id -g sichuan)
fi
if is_unclaimed; then
    chmod -R go-w "$path"
    chown -hR "$owner" "$path"
fi
exec setpriv --reuid "${owner%:*}" --regid "${owner#*:}" --clear-groups --no-new-privs \
    --inh-caps -all --bounding-set -all "$@"
