# The daemons of the private cluster: starting them, waiting for them and stopping them.
# shellcheck shell=bash
: "${cluster:?}"

readonly patience_seconds=${SKELCAST_CLUSTER_PATIENCE:-180}

fail_with_log() {
  tail -n 20 "$cluster/logs/$1.log" >&2
  fail "$2; its last log lines are above"
}

# await SERVICE WHAT COMMAND...: repeats COMMAND, ever more slowly, until it succeeds.
await() {
  local service=$1 what=$2 deadline=$((SECONDS + patience_seconds)) pause_ms=10
  shift 2
  until "$@"; do
    ((SECONDS < deadline)) ||
      fail_with_log "$service" "$service did not $what within $patience_seconds s"
    sleep "${pause_ms}e-3"
    pause_ms=$((pause_ms < 300 ? pause_ms * 3 / 2 : pause_ms))
  done
}

# launch HOST SERVICE COMMAND...: leaves COMMAND running, and records its id on that host.
launch() {
  local host=$1 service=$2
  shift 2
  rm -f "$cluster/$service.pid"
  (
    detach_to_log "$service"
    # shellcheck disable=SC2016  # expanded on the host
    exec_on_host "$host" setsid --fork sh -c 'echo $$ >"$0" && exec "$@"' \
      "$cluster/$service.pid" "$@"
  )
  await "$service" "start" test -s "$cluster/$service.pid"
}

# In the order in which they start.
controller_services() {
  if is_site; then echo mariadb slurmdbd slurmctld; else echo slurmctld; fi
}

host_of() {
  case $1 in
    sackd) echo login ;;
    munged | mariadb | slurmdbd | slurmctld | skelcastd) echo ctl ;;
    *) echo "$1" ;;
  esac
}

is_running() {
  local host
  host=$(host_of "$1")
  [[ -s $cluster/$1.pid ]] && host_is_up "$host" &&
    [[ -d /proc/$(host_pid "$host")/root/proc/$(<"$cluster/$1.pid") ]]
}

has_ended() {
  ! is_running "$1"
}

require_running() {
  is_running "$1" || fail_with_log "$1" "$1 has stopped"
}

munge_answers() {
  require_running munged
  [[ -S $cluster/munge/socket ]]
}

# Slurm's clients retry a closed port for many seconds, so look for the listener first.
controller_answers() {
  require_running slurmctld
  [[ -n $(on_host ctl ss --no-header --listening --tcp 'sport = 6817') ]] &&
    on_host ctl scontrol ping >/dev/null 2>&1
}

node_has_registered() {
  require_running "$1"
  [[ $(on_host ctl sinfo --noheader --nodes "$1" --format %t) =~ ^(idle|alloc|mix|drain|maint|resv)[^*]*$ ]]
}

nodes_are_surveyed() {
  require_running skelcastd
  # shellcheck disable=SC2016  # a jq program
  local complete='.surveying == false and ([.classes[].nodes[]] | length) >= $count'
  [[ $(on_host login skelcast nodes list --json 2>/dev/null |
    jq --argjson count "$(node_names | wc -l)" "$complete" 2>/dev/null) == true ]]
}

await_survey() {
  if current_settings | grep -qx skelcast_mode=off; then return; fi
  await skelcastd "survey the nodes" nodes_are_surveyed
}

launch_node() {
  local node=$cluster/hosts/$1 slurmd=(slurmd -D -N "$1")
  [[ -f $node/configless ]] && slurmd=(env -u SLURM_CONF "${slurmd[@]}" --conf-server ctl)
  [[ -f $node/dynamic ]] && slurmd+=(-Z --conf "CPUs=$(<"$node/cpus") RealMemory=4096")
  create_host "$1"
  launch "$1" "$1" "${slurmd[@]}"
}

# To a file server that squashes root, root is one more user. Without these capabilities it is that here too.
start_skelcastd() {
  local confined=()
  [[ -f $cluster/root-squash ]] && confined=(setpriv --bounding-set "-dac_override,-dac_read_search")
  launch ctl skelcastd "${confined[@]}" "$cluster/prefix/bin/skelcastd"
}

# Does not wait for skelcastd, so that a test can kill it at any moment of its start.
start_service() {
  is_running "$1" && return
  case $1 in
    skelcastd) start_skelcastd ;;
    mariadb) start_database ;;
    slurmdbd) start_slurmdbd ;;
    slurmctld)
      launch ctl slurmctld slurmctld -D -i
      await slurmctld "answer" controller_answers
      ;;
    *)
      destroy_host "$1"
      launch_node "$1"
      await "$1" "register" node_has_registered "$1"
      ;;
  esac
}

stop_service() {
  local service=$1 signal=$2
  if [[ $(host_of "$service") != ctl ]]; then
    destroy_host "$service"
  elif is_running "$service"; then
    # shellcheck disable=SC2016  # expanded on the host
    on_host ctl sh -c 'kill -s "$0" "$1"' "$signal" "$(<"$cluster/$service.pid")"
    await "$service" "stop" has_ended "$service"
  fi
  rm -f "$cluster/$service.pid"
}

reconfigure() {
  write_configuration
  on_host ctl scontrol reconfigure
  await slurmctld "answer" controller_answers
}

# Succeeds once there is no job left to cancel.
cancel_jobs() {
  local jobs
  mapfile -t jobs < <(on_host ctl squeue --all --noheader --format %F | sort -u)
  ((${#jobs[@]})) || return 0
  on_host ctl scancel --quiet "${jobs[@]}"
  return 1
}

start_skelcast() {
  [[ $(<"$cluster/flavour") == full ]] || return 0
  start_service skelcastd
  await_survey
}

# slurmctld, slurmdbd and slurmd give credentials on their own hosts.
start_authenticator() {
  local munge=$cluster/munge
  if uses_munge; then
    launch ctl munged munged --foreground --force --socket "$munge/socket" --key-file "$munge/key" \
      --pid-file "$munge/pid" --seed-file "$munge/seed"
    await munged "answer" munge_answers
  else
    launch login sackd sackd -D -f "$cluster/etc/slurm.conf"
    await sackd "answer" on_host login test -S /run/slurm/sack.socket
  fi
}

start_cluster() {
  local node
  create_host ctl
  create_host login
  start_authenticator
  if is_site; then create_site; fi
  start_service slurmctld
  if has_backup; then
    create_host backup
    launch backup backup slurmctld -D
  fi
  for node in $(node_names); do
    launch_node "$node"
  done
  for node in $(node_names); do
    await "$node" "register" node_has_registered "$node"
  done
  start_skelcast
}
