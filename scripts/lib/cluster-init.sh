#!/bin/bash
# What runs inside a host of the private cluster: its init process, and changes to its mounts.
# Every mount here is private to that host; the machine's own files are never changed.
set -euo pipefail

boot() {
  local cluster=$1 host=$2 outer_pid directory
  # Until /proc is mounted afresh, it shows our id as the machine knows it.
  read -r outer_pid _ </proc/self/stat
  mount -t proc proc /proc
  echo "$host" >/proc/sys/kernel/hostname
  mount -t tmpfs -o mode=1777 shm /dev/shm
  mount -t tmpfs -o mode=755 run /run
  mkdir -m 1777 /run/tmp /run/lock
  mkdir -m 700 /run/closed
  mkdir /run/munge /run/slurmd
  install -d -o "$(stat -c %u "$cluster/controller/slurm")" /run/slurmctld /run/slurmdbd
  ln -s "$cluster/munge/socket" /run/munge/munge.socket.2

  mount --bind "$cluster/etc/hosts" /etc/hosts
  cover /etc/passwd "$cluster/etc/passwd"
  cover /etc/group "$cluster/etc/group"
  cover /etc/slurm "$cluster/etc"
  cover /etc/openmpi/openmpi-mca-params.conf "$cluster/etc/openmpi-mca-params.conf"
  if [[ -f $cluster/prefix-source ]]; then
    mount --bind "$(<"$cluster/prefix-source")" "$cluster/prefix"
  fi
  # The login host keeps the controller's files, so that root can run `skelcast undo` there.
  if [[ $host != ctl && $host != backup && $host != login ]]; then
    hide "$cluster/controller"
  fi
  while IFS= read -r directory; do
    hide "$directory"
  done <"$cluster/hidden"

  cd /
  echo "$outer_pid" >"$cluster/hosts/$host/booted"
  # While it waits, bash reaps the orphans that an init inherits.
  while true; do
    sleep infinity &
    wait || true
  done
}

hide() {
  if [[ -d $1 ]]; then
    mount -t tmpfs -o ro,mode=755 hidden "$1"
  fi
}

cover() {
  if [[ -e $1 ]]; then
    mount --bind "$2" "$1"
  fi
}

# Replaces each closed parent of a directory with one that anybody may pass through. The way down is
# mounted into it. Its other entries become links that only root can follow.
reveal() {
  local remaining=${1#/} parent="" child original
  while [[ $remaining == */* ]]; do
    parent+=/${remaining%%/*}
    remaining=${remaining#*/}
    child=${remaining%%/*}
    original=/run/closed/$(md5sum <<<"$parent" | cut -c1-32)

    if [[ -n $(find "$parent" -maxdepth 0 -user root ! -perm -o=x) ]]; then
      mkdir -p "$original"
      mount --rbind "$parent" "$original"
      mount -t tmpfs -o mode=711 passage "$parent"
      find "$original" -mindepth 1 -maxdepth 1 -exec ln -s -t "$parent" {} +
    fi
    if [[ -d $original/$child ]] && ! mountpoint -q --nofollow "$parent/$child"; then
      [[ -L $parent/$child ]] && rm "$parent/$child"
      mkdir -p "$parent/$child"
      mount --rbind "$original/$child" "$parent/$child"
    fi
    [[ -d $parent/$child ]] || return 0
  done
}

case $1 in
  boot) boot "$2" "$3" ;;
  reveal) reveal "$2" ;;
esac
