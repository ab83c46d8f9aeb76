#!/bin/bash
# unpack.sh ARCHITECTURE DIRECTORY PACKAGE...
# Unpacks packages from this machine's APT sources, with what they depend on, and a database for dpkg's tools to read.
# For the machine's own architecture it leaves out what is installed. Nothing outside DIRECTORY changes.
set -euo pipefail
umask 022

architecture=$1 root=$(realpath -m "$2")
shift 2
apt=$root/apt database=$root/var/lib/dpkg
rm -rf "$root"
mkdir -p "$apt"/{lists,archives}/partial "$database"/{info,updates}
touch "$database/status"

options=(-qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o Dir::Cache="$apt"
    -o Dir::State::Lists="$apt/lists" -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)")
if [[ $architecture != "$(dpkg --print-architecture)" ]]; then
    options+=(-o Dir::State::Status="$database/status")
fi
apt-get "${options[@]}" update
apt-get "${options[@]}" install --yes --download-only --no-install-recommends --reinstall "$@"

for archive in "$apt"/archives/*.deb; do
    name=$(dpkg-deb --field "$archive" Package)
    dpkg-deb --vextract "$archive" "$root" | while read -r path; do echo "$root${path#.}"; done \
        >"$database/info/$name.list"
    dpkg-deb --ctrl-tarfile "$archive" | tar -x -C "$database/info" --transform "s|^\./\(.\)|$name.\1|"
    printf '%s\nStatus: install ok installed\n\n' "$(dpkg-deb --field "$archive")" >>"$database/status"
done
rm -rf "$apt"

# An absolute link would lead to the host's file.
find "$root" -type l -lname '/*' -print0 | while read -r -d '' link; do
    ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$root$(readlink "$link")")" "$link"
done
touch "$root/.unpacked"
