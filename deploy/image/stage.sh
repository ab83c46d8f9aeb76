#!/bin/bash
# stage.sh PROGRAM ROOT
# Fills ROOT with the program and what it needs of this Debian system.
set -euo pipefail
umask 022

program=$1 root=$2

install -D -s -m 755 "$program" "$root/usr/bin/ekstagd"

# Not the host's bundle, which may trust private authorities too.
mkdir -p "$root/etc/ssl/certs"
awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"

mapfile -t libraries < <(ldd "$program" | grep -o '/[^ ]*')
for library in "${libraries[@]}"; do
    install -D -m 755 "$library" "$root$library"
done

# Both kinds of lookup are part of libc itself, from glibc 2.34.
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
echo 'ekstagd:x:65532:65532::/nonexistent:/nonexistent' >"$root/etc/passwd"
echo 'ekstagd:x:65532:' >"$root/etc/group"

# Where each library came from, in the places where vulnerability scanners look, and its terms.
install -m 644 {,"$root"}/etc/os-release
mkdir -p "$root/var/lib/dpkg/status.d"
packages=$(dpkg-query --search "${libraries[@]/#/*}" | grep -v '^diversion ' | cut -d ' ' -f 1 | sort -u)
for package in $packages ca-certificates:; do
    name=${package%%:*}
    dpkg-query --status "${package%:}" >"$root/var/lib/dpkg/status.d/$name"
    install -D -m 644 {,"$root"}"/usr/share/doc/$name/copyright"
done
