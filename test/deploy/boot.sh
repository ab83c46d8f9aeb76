#!/bin/bash
# boot.sh ROOT
# Makes ROOT the root, with this host's /usr under an overlay, and becomes systemd there. Run as PID 1 of new PID,
# mount, IPC, UTS and cgroup namespaces. Every write ends up in ROOT or beside it.
set -euo pipefail
[[ $$ == 1 ]]

mount --bind "$1" "$1"
cd "$1"
mkdir -p ../upper ../work dev proc root run sys tmp usr var/{log,tmp} etc/systemd/system
chmod 1777 tmp var/tmp
for name in bin lib lib64 sbin; do
    ln -s usr/$name $name
done

mount -t overlay overlay -o "lowerdir=/usr,upperdir=${1%/*}/upper,workdir=${1%/*}/work" usr
# A host that is itself a container has this to keep packages from starting services; a real machine does not.
rm -f usr/sbin/policy-rc.d
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty} dev/
mkdir dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
touch dev/console ../console
mount --bind ../console dev/console

# Of the host's units only the journal is wanted; the others would try to set up a machine.
units=usr/lib/systemd/system
mount -t tmpfs -o mode=755 tmpfs $units
cp /$units/systemd-journald.{service,socket} $units/
for target in sysinit basic shutdown multi-user; do
    printf '[Unit]\nDefaultDependencies=no\n' >$units/$target.target
done
echo 'Wants=systemd-journald.service' >>$units/multi-user.target
printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' >etc/systemd/journald.conf

mkdir host
pivot_root . host
umount --lazy /host
rmdir /host
# As on a booted machine; credentials reach a service by mount propagation. These mounts have no peer outside.
mount --make-rshared /

exec setpriv --bounding-set=-sys_module,-sys_time,-sys_rawio,-sys_boot,-audit_control,-syslog \
    env -i container=test SYSTEMD_UNIT_PATH=/etc/systemd/system:/$units \
    SYSTEMD_GENERATOR_PATH=/nonexistent SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/nonexistent \
    /usr/lib/systemd/systemd --system --unit=multi-user.target
