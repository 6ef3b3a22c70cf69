# The hosts of the private cluster: their namespaces, links and CPU quotas.
#
# A host is one init process. Killing it makes the kernel end everything on that host and drop its
# mounts and interfaces, so nothing is ever looked up by name. The bridge lives on the host ctl.
# shellcheck shell=bash
: "${cluster:?}" "${cluster_name:?}"

# Quota periods are short, so that a throttled node behaves like a slow CPU and not like one that
# stalls. They differ between nodes: the kernel gives each a random phase, and two nodes with equal
# periods might never run at the same time, which turns every message into a wait of one period.
readonly shortest_period_us=4000 period_step_us=410
# A node outweighs this many other processes of the machine, so that its speed stays its own.
readonly node_weight=8
# prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS, PR_SPEC_DISABLE), which children inherit. It slows each
# program by a ratio of its own, as another CPU would.
# shellcheck disable=SC2016  # Perl
readonly without_store_bypass='require "syscall.ph";
  syscall(&SYS_prctl, 53, 0, 4, 0, 0) == 0 or die "this CPU or kernel cannot turn off store bypass: $!\n";
  exec { $ARGV[0] } @ARGV'

# Prints when a live process started. With its id, that names it even after ids wrap around.
process_birth() {
  local stat fields
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "$(</proc/sys/kernel/random/boot_id)/${fields[19]}"
}

host_is_up() {
  local pid birth
  { read -r pid birth <"$cluster/hosts/$1/init"; } 2>/dev/null || return 1
  [[ $(process_birth "$pid") == "$birth" ]]
}

host_pid() {
  local pid
  read -r pid _ <"$cluster/hosts/$1/init"
  echo "$pid"
}

# Replaces this shell with a command on a host, pointed at this cluster and at no other.
exec_on_host() {
  local host=$1 pid
  shift
  pid=$(host_pid "$host")
  if [[ -f $cluster/hosts/$host/cgroup ]]; then
    echo "$BASHPID" >"$(<"$cluster/hosts/$host/cgroup")/cgroup.procs"
  fi
  unset "${!SLURM_@}"
  export SLURM_CONF=$cluster/etc/slurm.conf PATH=$cluster/prefix/bin:$PATH
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  [[ -f $cluster/hosts/$host/ssbd ]] && set -- perl -e "$without_store_bypass" -- "$@"
  exec nsenter --target "$pid" --mount --uts --ipc --net --pid -- "$@"
}

on_host() {
  (exec_on_host "$@")
}

# For a subshell that starts a daemon: a caller that reads our pipes must not wait for the daemon.
detach_to_log() {
  local descriptor
  exec </dev/null >>"$cluster/logs/$1.log" 2>&1
  for descriptor in "/proc/$BASHPID/fd"/*; do
    descriptor=${descriptor##*/}
    if ((descriptor > 2 && descriptor != 255)); then
      exec {descriptor}>&-
    fi
  done
}

create_host() {
  local host=$1 directory
  (
    detach_to_log "$host"
    exec setsid unshare --mount --uts --ipc --net --pid --fork --kill-child \
      bash "$cluster/init.sh" boot "$cluster" "$host"
  ) &
  local keeper=$!
  disown "$keeper"
  echo "$keeper $(process_birth "$keeper")" >"$cluster/hosts/$host/keeper"
  await "$host" "boot" host_has_booted "$host" "$keeper"

  connect_host "$host"
  limit_cpu "$host"
  while IFS= read -r directory; do
    on_host "$host" bash "$cluster/init.sh" reveal "${directory#* }"
  done <"$cluster/revealed"
}

host_has_booted() {
  local host=$1 keeper=$2 pid
  [[ -d /proc/$keeper ]] || fail_with_log "$host" "the host $host could not be made"
  { read -r pid <"$cluster/hosts/$host/booted"; } 2>/dev/null || return 1
  echo "$pid $(process_birth "$pid")" >"$cluster/hosts/$host/init"
  rm "$cluster/hosts/$host/booted"
}

connect_host() {
  local host=$1 number
  number=$(<"$cluster/hosts/$host/number")
  if [[ $host == ctl ]]; then
    on_host ctl ip link add eth0 address 02:00:00:00:00:01 type bridge
  else
    # A fixed MAC address keeps the other hosts' ARP caches right when a node comes back.
    local mac port=port$number-$RANDOM
    printf -v mac '02:00:00:00:00:%02x' "$number"
    nsenter --target "$(host_pid ctl)" --net ip -batch - <<END
link add $port type veth peer name eth0 address $mac netns $(host_pid "$host")
link set $port master eth0 up
END
  fi
  on_host "$host" ip -batch - <<END
link set lo up
link set eth0 addrgenmode none
address add $(host_address "$host")/24 dev eth0
link set eth0 up
END
  if [[ -f $cluster/hosts/$host/link ]]; then
    on_host "$host" tc qdisc add dev eth0 root tbf \
      rate "$(<"$cluster/hosts/$host/link")" burst 128kb latency 200ms
  fi
}

host_address() {
  echo "10.77.0.$(<"$cluster/hosts/$1/number")"
}

limit_cpu() {
  local host=$1 root group period_us quota_us=""
  [[ -f $cluster/hosts/$host/cpus ]] || return 0
  period_us=$((shortest_period_us + $(<"$cluster/hosts/$host/number") % 6 * period_step_us))
  if [[ -f $cluster/hosts/$host/quota ]]; then
    quota_us=$(($(<"$cluster/hosts/$host/quota") * period_us / 100))
  fi

  root=$(findmnt --noheadings --first-only --output TARGET --types cgroup --options cpu) ||
    root=$(findmnt --noheadings --first-only --output TARGET --types cgroup2) ||
    fail "a CPU quota needs cgroups, and none are mounted"
  group=$root/skelcast-$cluster_name-$host
  echo "$group" >"$cluster/hosts/$host/cgroup"
  mkdir -p "$group" || fail "a CPU quota needs a writable $root; in a container, use --privileged"

  if [[ -f $group/cpu.cfs_quota_us ]]; then
    echo "$period_us" >"$group/cpu.cfs_period_us"
    echo "${quota_us:--1}" >"$group/cpu.cfs_quota_us"
    echo $((node_weight * 1024)) >"$group/cpu.shares"
  else
    [[ -f $group/cpu.max ]] || echo +cpu >"$root/cgroup.subtree_control" ||
      fail "the cpu controller cannot be turned on in $root, so no node can have a CPU quota"
    echo "${quota_us:-max} $period_us" >"$group/cpu.max"
    echo $((node_weight * 100)) >"$group/cpu.weight"
  fi
}

destroy_host() {
  local host=$1 record pid birth group attempt
  # The keeper takes its init with it, which covers a host that has not finished booting.
  for record in init keeper; do
    { read -r pid birth <"$cluster/hosts/$host/$record"; } 2>/dev/null || continue
    for ((attempt = 0; attempt < 500; attempt++)); do
      [[ -n $birth && $(process_birth "$pid") == "$birth" ]] || break
      kill -KILL "$pid" 2>/dev/null || true
      sleep 0.02
    done
  done

  [[ -f $cluster/hosts/$host/cgroup ]] || return 0
  group=$(<"$cluster/hosts/$host/cgroup")
  rm "$cluster/hosts/$host/cgroup"
  for ((attempt = 0; attempt < 100; attempt++)); do
    [[ -d $group ]] || return 0
    rmdir "$group" 2>/dev/null || sleep 0.05
  done
  echo "cluster: $group is still in use; remove it with rmdir" >&2
}

# Lets every user of every host reach a directory below one that root keeps closed, such as /root.
reveal() {
  local directory=$1 parent=$1 parents=() entry host
  while parent=${parent%/*} && [[ -n $parent ]]; do
    parents+=("$parent")
  done
  ((${#parents[@]})) || return 0
  [[ -n $(find "${parents[@]}" -maxdepth 0 -user root ! -perm -o=x) ]] || return 0

  entry=$(stat --format '%i.%W %n' "$directory")
  (
    flock 9
    grep -qxF "$entry" "$cluster/revealed" && exit
    for host in ctl login $(node_names); do
      if host_is_up "$host"; then
        on_host "$host" bash "$cluster/init.sh" reveal "$directory"
      fi
    done
    echo "$entry" >>"$cluster/revealed"
  ) 9>"$cluster/revealed.lock"
}
