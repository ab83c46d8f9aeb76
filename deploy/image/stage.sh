#!/bin/bash
# stage.sh PROGRAM ROOT
# Fills ROOT with the program and what it needs of this Debian system.
# For another architecture, mk/cross.mk sets STRIP, EMULATOR, and the SYSROOT that has the libraries.
set -euo pipefail
umask 022

program=$1 root=$2 sysroot=${SYSROOT:-}

list_libraries() {
    if [[ $sysroot ]]; then
        "$EMULATOR" -L "$sysroot" -E LD_TRACE_LOADED_OBJECTS=1 "$program"
    else
        ldd "$program"
    fi
}

install -D -s --strip-program="${STRIP:-strip}" -m 755 "$program" "$root/usr/bin/ekstagd"

# Not the host's bundle, which may trust private authorities too.
mkdir -p "$root/etc/ssl/certs"
awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"

mapfile -t libraries < <(list_libraries | grep -o '/[^ ]*')
for library in "${libraries[@]}"; do
    install -D -m 755 "$sysroot$library" "$root$library"
done

# Both kinds of lookup are part of libc itself, from glibc 2.34.
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
echo 'ekstagd:x:65532:65532::/nonexistent:/nonexistent' >"$root/etc/passwd"
echo 'ekstagd:x:65532:' >"$root/etc/group"

# Where each library came from, in the places where vulnerability scanners look, and its terms.
install -m 644 {,"$root"}/etc/os-release
mkdir -p "$root/var/lib/dpkg/status.d"
record() {
    local system=$1 package=$2 name=${2%%:*}
    dpkg-query --admindir="$system/var/lib/dpkg" --status "$package" >"$root/var/lib/dpkg/status.d/$name"
    install -D -m 644 {"$system","$root"}"/usr/share/doc/$name/copyright"
}
packages=$(dpkg-query --admindir="$sysroot/var/lib/dpkg" --search "${libraries[@]/#/*}" | grep -v '^diversion ' |
    cut -d ' ' -f 1 | sort -u)
for package in $packages; do
    record "$sysroot" "${package%:}"
done
record "" ca-certificates
