#!/bin/bash
# Run a command on the mounted input, under the path that it has on the host: `with-input COMMAND...`
# That path counts, by its ending and its key=value folders. It takes the place of `/input`.
set -eu
path=$(realpath --canonicalize-missing --no-symlinks "/${SICHUAN_INPUT//\\//}")
path=${path%/}
name=$(basename "$path")

is_the_input() {
    as-owner /mnt/input test "$1" -ef /mnt/input
}

link() {
    mkdir -p "$(dirname "$2")"
    [ -L "$2" ] || ln -s "$1" "$2" # a container that restarts has it already
}

# The more there is round the input, the more it is read as on the host: by a sichuan.toml, with a
# layout beside it, or as part of a Delta table.
if is_the_input "/mnt/project$path"; then
    link /mnt/project /host
elif [ -n "$name" ] && is_the_input "/mnt/above/$name"; then
    link /mnt/above "$(dirname "/host$path")"
else
    link /mnt/input "/host$path"
fi
link "/host$path" /input
if as-owner /mnt/input test -x /mnt/project; then
    cd /mnt/project
fi

arguments=()
for argument; do
    [ "$argument" != /input ] || argument=/host$path
    arguments+=("$argument")
done
exec as-owner /mnt/input "${arguments[@]}"
