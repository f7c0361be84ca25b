#!/bin/sh
# Drop from root to the owner of a mounted path, then run a command: `as-owner PATH COMMAND...`
# So private input can be read, and output belongs to the user who made its folder.
set -eu
path=$1
shift
user=$(stat -c %u "$path")
group=$(stat -c %g "$path")
if [ "$user" = 0 ]; then
    # Docker made the folder, or runs rootless. The host user is unknown, so all may delete.
    user=$(id -u sichuan)
    group=$(id -g sichuan)
    umask 000
    if [ -w "$path" ] && [ -d "$path" ] && [ -z "$(ls -A "$path")" ]; then
        chmod a+rwx "$path"
    fi
fi
exec setpriv --reuid "$user" --regid "$group" --clear-groups --no-new-privs "$@"
