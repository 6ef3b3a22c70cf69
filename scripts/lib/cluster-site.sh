# What --site adds to the private cluster: slurmdbd on MariaDB, accounts, QOS and fair share.
# shellcheck shell=bash disable=SC2034  # scripts/cluster reads the lists
: "${cluster:?}"

readonly site_settings=(
  AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=ctl
  "AccountingStoragePass=$cluster/munge/socket" "AccountingStorageEnforce=associations,limits,qos"
  AccountingStorageTRES=gres/gpu JobAcctGatherType=jobacct_gather/linux "PrivateData=jobs,usage,users"
  PriorityWeightAge=1000 PriorityWeightFairshare=10000 PriorityWeightQOS=5000
)
readonly site_nodes=(
  "n1,cpus=4,gres=gpu:4" "n2,cpus=4,gres=gpu:4" "n3,cpus=4,gres=gpu:4,quota=50" "n4,cpus=4,gres=gpu:4,quota=50"
)
readonly site_partitions=(
  "PartitionName=short Nodes=n[1-2] MaxTime=60 DefaultTime=10"
  "PartitionName=long Nodes=n[3-4] MaxTime=2-0"
  "PartitionName=gpu Nodes=n4 MaxTime=1-0 AllowAccounts=physics,root"
)

is_site() {
  [[ -f $cluster/site ]]
}

sql() {
  on_host ctl mariadb --no-defaults --socket=/run/tmp/mariadb.sock --execute "$1"
}

database_answers() {
  require_running mariadb
  sql 'select 1' >/dev/null 2>&1
}

slurmdbd_answers() {
  require_running slurmdbd
  [[ -n $(on_host ctl ss --no-header --listening --tcp 'sport = 6819') ]]
}

# Nothing in this database has to outlive the machine, so it does not wait for the disk.
start_database() {
  launch ctl mariadb mariadbd --no-defaults --datadir="$cluster/controller/mariadb" --user="$(slurm_user)" \
    --socket=/run/tmp/mariadb.sock --bind-address=127.0.0.1 --skip-name-resolve --innodb-log-file-size=16M \
    --innodb-buffer-pool-size=64M --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync \
    --innodb-doublewrite=0 --debug-no-sync --innodb-lock-wait-timeout=900
  await mariadb "answer" database_answers
}

start_slurmdbd() {
  launch ctl slurmdbd slurmdbd -D
  await slurmdbd "answer" slurmdbd_answers
}

write_slurmdbd_conf() {
  install -o "$(slurm_user)" -m 600 /dev/stdin "$cluster/etc/slurmdbd.conf" <<END
$(uses_munge && echo "AuthInfo=socket=$cluster/munge/socket" || echo AuthType=auth/slurm)
DbdHost=ctl
SlurmUser=$(slurm_user)
PidFile=/run/tmp/slurmdbd.pid
PrivateData=jobs,usage,users
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=slurmdbd
StoragePass=private
END
}

manage() {
  on_host ctl sacctmgr --immediate --quiet "$@" >>"$cluster/logs/slurmdbd.log"
}

add_accounts() {
  manage add cluster private
  manage add qos twojobs MaxSubmitJobsPerUser=2
  manage add qos metered GrpTRESMins=cpu=30 Flags=NoDecay
  manage add account physics,chemistry Fairshare=50
  manage add user nobody,uucp,games,man Account=physics QOS=normal,metered DefaultQOS=normal
  manage add user lp Account=chemistry QOS=normal DefaultQOS=normal
  manage add user news Account=chemistry QOS=twojobs DefaultQOS=twojobs
  [[ $(<"$cluster/flavour") == stock ]] && return
  # As in docs/install.md.
  manage add qos skelcast UsageFactor=0
  manage add account skelcast Fairshare=0
  manage add user skelcast Account=skelcast QOS=skelcast DefaultQOS=skelcast
}

# slurmdbd must know the cluster before a slurmctld that enforces accounting starts.
create_site() {
  install -d -o "$(slurm_user)" -m 700 "$cluster/controller/mariadb"
  on_host ctl mariadb-install-db --no-defaults --datadir="$cluster/controller/mariadb" --user="$(slurm_user)" \
    --skip-test-db --innodb-log-file-size=16M --debug-no-sync >>"$cluster/logs/mariadb.log" 2>&1 ||
    fail_with_log mariadb "the database could not be made"
  start_database
  sql "create user slurmdbd@'127.0.0.1' identified by 'private';
       grant all on slurm_acct_db.* to slurmdbd@'127.0.0.1'"
  write_slurmdbd_conf
  start_slurmdbd
  add_accounts
}
