# The files of the private cluster: its directories, node descriptions and slurm.conf.
# shellcheck shell=bash
: "${cluster:?}" "${checkout:?}"

# One point of priority for each second of waiting, and schedulers that react within a second.
# shellcheck disable=SC2034  # read by scripts/cluster
readonly default_settings=(
  ClusterName=private SlurmctldHost=ctl
  "AuthInfo=socket=$cluster/munge/socket"
  "StateSaveLocation=$cluster/controller/slurm"
  SlurmdSpoolDir=/run/slurmd TmpFS=/run/tmp
  SlurmctldPidFile=/run/tmp/slurmctld.pid SlurmdPidFile=/run/slurmd.pid
  ProctrackType=proctrack/linuxproc TaskPlugin=task/none SlurmdParameters=config_overrides
  GresTypes=gpu MpiDefault=pmix MailProg=/bin/true
  SelectType=select/cons_tres SelectTypeParameters=CR_CPU
  SchedulerType=sched/backfill
  "SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0,sched_min_interval=0"
  PriorityType=priority/multifactor PriorityCalcPeriod=1
  PriorityMaxAge=7-0 PriorityWeightAge=604800
  ReturnToService=2 SlurmdTimeout=60 MessageTimeout=30 KillWait=5 MinJobAge=3600 MaxJobCount=50000
  mode=active interval=1s probe_min_work=1s survey_parallel=1
  "state_dir=$cluster/controller/skelcast" "spool_dir=$cluster/spool"
)

authenticator() {
  case ${SKELCAST_CLUSTER_AUTH:-munge} in
    munge) echo munged ;;
    slurm) echo sackd ;;
    *) wrong_usage "SKELCAST_CLUSTER_AUTH is munge or slurm" ;;
  esac
}

uses_munge() {
  [[ -f $cluster/munge/key ]]
}

require_programs() {
  local flavour=$1 prefix=$2 program
  for program in "$(authenticator)" slurmctld slurmd sbatch ip tc jq unshare nsenter setpriv "${@:3}"; do
    command -v "$program" >/dev/null || fail "$program is not installed; run scripts/setup"
  done
  [[ $flavour == stock || -d $prefix ]] || fail "$prefix is missing; run scripts/setup"
  [[ $flavour == full ]] || return 0
  for program in bin/skelcast bin/skelcastd lib/skelcast/{job_submit,spank}_skelcast.so; do
    [[ -f $prefix/$program ]] || fail "$prefix/$program is missing; run scripts/setup"
  done
}

# As at a real site, slurmctld does not run as root where Slurm has an account.
slurm_user() {
  id --user --name slurm 2>/dev/null || echo root
}

# The user of probes and surveys exists on the cluster's hosts only, unless the machine has it already.
add_service_user() {
  local id=64000
  cp /etc/passwd /etc/group "$cluster/etc"
  id skelcast &>/dev/null && return
  while getent passwd "$id" >/dev/null || getent group "$id" >/dev/null; do ((++id)); done
  echo "skelcast:x:$id:$id::/nonexistent:/usr/sbin/nologin" >>"$cluster/etc/passwd"
  echo "skelcast:x:$id:" >>"$cluster/etc/group"
}

service_uid() {
  id --user skelcast 2>/dev/null || awk -F: '$1 == "skelcast" { print $3 }' "$cluster/etc/passwd"
}

create_directories() {
  local flavour=$1 prefix=$2
  mkdir -p "$cluster"/{etc,logs,munge,prefix,controller/skelcast,hosts/ctl,hosts/login}
  install -d -o "$(slurm_user)" -m 700 "$cluster/controller/slurm"
  add_service_user
  install -d -o "$(service_uid)" -m 1733 "$cluster/spool"
  if [[ $(authenticator) == munged ]]; then
    head -c 128 /dev/urandom | install -m 600 /dev/stdin "$cluster/munge/key"
  else
    head -c 1024 /dev/urandom | install -o "$(slurm_user)" -m 600 /dev/stdin "$cluster/etc/slurm.key"
  fi
  cp "$checkout/scripts/lib/cluster-init.sh" "$cluster/init.sh"
  touch "$cluster/revealed" "$cluster/settings"
  echo 1 >"$cluster/hosts/ctl/number"
  echo 2 >"$cluster/hosts/login/number"
  [[ $flavour == stock ]] || echo "$prefix" >"$cluster/prefix-source"
}

add_backup_host() {
  mkdir "$cluster/hosts/backup"
  echo 3 >"$cluster/hosts/backup/number"
}

has_backup() {
  [[ -d $cluster/hosts/backup ]]
}

any_node_is() {
  compgen -G "$cluster/hosts/*/$1" >/dev/null
}

# Keeps each property of a node in a file of its own, under hosts/NAME/.
describe_nodes() {
  local number=10 spec fields name field
  (($# <= 200)) || wrong_usage "a cluster has at most 200 nodes"
  for spec in "$@"; do
    IFS=, read -ra fields <<<"$spec"
    name=${fields[0]:-}
    [[ $name =~ ^[a-z][a-z0-9-]*$ && ! -e $cluster/hosts/$name ]] ||
      wrong_usage "--node $spec needs a name of its own, in small letters, digits and -"
    mkdir "$cluster/hosts/$name"
    echo "$name" >>"$cluster/nodes"
    echo $((++number)) >"$cluster/hosts/$name/number"
    echo 1 >"$cluster/hosts/$name/cpus"
    for field in "${fields[@]:1}"; do
      [[ $field =~ ^((cpus|quota)=[1-9][0-9]*|link=[0-9]+[kmg]bit|topology=.+|gres=gpu:[1-9][0-9]?|ssbd|configless|dynamic)$ ]] ||
        wrong_usage "--node $name has a bad property, $field"
      # The kernel's smallest quota is 1 ms a period.
      [[ $field == quota=* && ${field#*=} -lt 25 ]] && wrong_usage "a quota is at least 25"
      echo "${field#*=}" >"$cluster/hosts/$name/${field%%=*}"
    done
  done
}

node_names() {
  cat "$cluster/nodes"
}

# A later value replaces an earlier one, and an empty value removes it.
record_settings() {
  local setting
  for setting in "$@"; do
    [[ $setting =~ ^[A-Za-z][A-Za-z0-9_]*= ]] || wrong_usage "$setting is not KEY=VALUE"
  done
  for setting in "$@"; do
    [[ $setting =~ ^([[:upper:]]|skelcast_) ]] || setting=skelcast_$setting
    echo "$setting"
  done >>"$cluster/settings"
}

record_implied_settings() {
  uses_munge || record_settings AuthType=auth/slurm CredType=cred/slurm AuthInfo= AccountingStoragePass=
  has_pmix || record_settings MpiDefault=none mpi=none
  if any_node_is configless; then record_settings SlurmctldParameters=enable_configless; fi
  if any_node_is dynamic; then record_settings MaxNodeCount=256 TreeWidth=65533; fi
  if has_backup; then record_settings SlurmctldTimeout=6; fi
}

current_settings() {
  tac "$cluster/settings" | awk -F= '!seen[tolower($1)]++ && !/^[^=]*=$/' | tac
}

slurm_plugin_directory() {
  local library
  library=$(ldd "$(command -v slurmctld)" | awk '/libslurmfull/ { print $3 }')
  [[ -n $library ]] || fail "cannot find Slurm's plugins: slurmctld does not link libslurmfull"
  dirname "$library"
}

has_plugin() {
  [[ -f $cluster/prefix-source && -f $(<"$cluster/prefix-source")/lib/skelcast/$1_skelcast.so ]]
}

print_skelcast_lines() {
  local plugins
  plugins=$(slurm_plugin_directory)
  has_plugin job_submit && echo "PluginDir=$plugins:$cluster/prefix/lib/skelcast"
  has_plugin job_submit && echo "JobSubmitPlugins=skelcast"
  has_plugin site_factor && echo "PrioritySiteFactorPlugin=skelcast"
  echo "PriorityParameters=$(current_settings |
    sed -n 's/^PriorityParameters=//p; /^skelcast_/p' | paste -sd,)"
}

print_slurm_conf() {
  local node
  echo "SlurmUser=$(slurm_user)"
  echo "PlugStackConfig=$cluster/etc/plugstack.conf"
  [[ -f $cluster/prefix-source ]] && print_skelcast_lines
  [[ -f $cluster/etc/task-prolog ]] && echo "TaskProlog=$cluster/etc/task-prolog"
  current_settings | grep -v -e ^skelcast_ -e ^PriorityParameters=
  has_backup && echo "SlurmctldHost=backup"
  for node in $(node_names); do
    [[ -f $cluster/hosts/$node/dynamic ]] && continue
    echo "NodeName=$node CPUs=$(<"$cluster/hosts/$node/cpus") RealMemory=4096$(
      sed 's/^/ Gres=/' "$cluster/hosts/$node/gres" 2>/dev/null)"
  done
  echo "PartitionName=batch Nodes=ALL Default=YES MaxTime=INFINITE State=UP"
  cat "$cluster/extra-lines"
}

has_pmix() {
  compgen -G "$(slurm_plugin_directory)/mpi_pmix*.so" >/dev/null
}

# Debian builds some releases of Slurm without PMIx. Open MPI then reaches srun through Slurm's PMI-1 library, by
# its component for Flux. That is not for a batch script, nor for the daemons that mpirun starts.
print_pmi_prolog() {
  cat <<'END'
if [ "${SLURM_STEP_ID:--1}" -ge 0 ] && [ -z "$PMIX_MCA_mca_base_component_show_load_errors" ]; then
  echo "export FLUX_JOB_ID=$((SLURM_JOB_ID * 256 + SLURM_STEP_ID))"
  echo "export FLUX_PMI_LIBRARY_PATH=libpmi.so.0"
fi
END
}

# hwloc takes an emulated topology from the environment.
print_topology_prolog() {
  cat <<END
echo "unset HWLOC_SYNTHETIC"
echo "unset HWLOC_XMLFILE"
topology=\$(cat "$cluster/hosts/\$SLURMD_NODENAME/topology" 2>/dev/null) || exit 0
case \$topology in
  *.xml) echo "export HWLOC_XMLFILE=\$topology" ;;
  *) echo "export HWLOC_SYNTHETIC=\$topology" ;;
esac
END
}

write_task_prolog() {
  if has_pmix && ! any_node_is topology; then return; fi
  {
    echo '#!/bin/sh'
    has_pmix || print_pmi_prolog
    if any_node_is topology; then print_topology_prolog; fi
  } | install -m 755 /dev/stdin "$cluster/etc/task-prolog"
}

# The nodes share the machine's cores and its /tmp, so ranks must not bind, spin or meet there.
print_mpi_parameters() {
  cat /etc/openmpi/openmpi-mca-params.conf 2>/dev/null || true
  echo "hwloc_base_binding_policy = none"
  echo "mpi_yield_when_idle = 1"
  echo "orte_tmpdir_base = /run/tmp"
}

# A copy of /dev/null is all that Slurm needs of a GPU.
write_gres_conf() {
  local node count device
  for node in $(node_names); do
    count=$(cut -d: -f2 "$cluster/hosts/$node/gres" 2>/dev/null) || continue
    for ((device = 0; device < count; device++)); do
      [[ -e $cluster/etc/gpu$device ]] || mknod -m 666 "$cluster/etc/gpu$device" c 1 3
      echo "NodeName=$node Name=gpu File=$cluster/etc/gpu$device"
    done
  done >"$cluster/etc/gres.conf"
}

print_hosts() {
  local host
  echo "127.0.0.1 localhost"
  for host in ctl login $(has_backup && echo backup) $(node_names); do
    echo "$(host_address "$host") $host"
  done
}

write_configuration() {
  local etc=$cluster/etc
  if [[ ! -f $etc/slurm.conf ]]; then
    print_hosts >"$etc/hosts"
    print_mpi_parameters >"$etc/openmpi-mca-params.conf"
    write_task_prolog
    write_gres_conf
    touch "$etc/plugstack.conf"
    has_plugin spank && echo "optional spank_skelcast.so" >"$etc/plugstack.conf"
  fi
  print_slurm_conf >"$etc/slurm.conf.new"
  mv "$etc/slurm.conf.new" "$etc/slurm.conf"
}
