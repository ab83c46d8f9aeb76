#!/bin/bash
# build.sh DIRECTORY VERSION MAINTAINER OUTPUT
# Packs DIRECTORY/debian/ekstagd, which "make install" has filled. dpkg's tools expect that layout.
# For another architecture, mk/cross.mk sets STRIP, SYSROOT, LIBRARY_DIRECTORIES and DEB_HOST_ARCH.
set -euo pipefail
umask 022

here=$(dirname "$(realpath "$0")")
version=$2 maintainer=$3 output=$(realpath "$4")
root=debian/ekstagd
cd "$1"

"${STRIP:-strip}" --remove-section=.comment $root/usr/bin/ekstagd
gzip -9n $root/usr/share/man/man?/*

control=$(<"$here/control")
echo "${control/@MAINTAINER@/"$maintainer"}" >debian/control
cat >debian/changelog <<END
ekstagd ($version) unstable; urgency=medium

  * Build of ekstagd $version.

 -- $maintainer  $(date -Ru -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
END
gzip -9n <debian/changelog >$root/usr/share/doc/ekstagd/changelog.gz

install -D -m 755 -t $root/DEBIAN "$here"/{postinst,prerm,postrm}
(cd $root && find etc -type f -printf '/%p\n' >DEBIAN/conffiles)
(cd $root && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)
IFS=: read -r -a directories <<<"${LIBRARY_DIRECTORIES:-}"
dpkg-shlibdeps --admindir="${SYSROOT:-}/var/lib/dpkg" "${directories[@]/#/-l}" $root/usr/bin/ekstagd
dpkg-gencontrol -P$root
dpkg-deb --root-owner-group --build $root "$output"
