skelcast.conf(5)

# NAME

skelcast.conf - Skelcast's settings in slurm.conf

# SYNOPSIS

In slurm.conf:

```
PriorityType=priority/multifactor
JobSubmitPlugins=skelcast
PrioritySiteFactorPlugin=skelcast
PriorityParameters=skelcast_mode=active,skelcast_partitions=batch:long
```

In plugstack.conf:

```
optional spank_skelcast.so
```

# DESCRIPTION

Skelcast has no configuration file of its own. Each setting is an item of *PriorityParameters*,
and takes effect on *scontrol reconfigure*. A bad or unknown item is logged by name, shown by
*skelcast status* and *skelcast doctor*, and turns Skelcast off until it is mended, since it may
have been meant to hold Skelcast back. Only a bad interval or metrics file keeps its default, and
with a bad retention nothing expires. No item ever stops slurmctld.

Commas separate items, and colons the names in a list. A time is a number with *s*, *m*, *h* or
*d*, and is refused without one. A switch is *yes* or *no*. A path is absolute.

# SCOPE

*skelcast_mode* (default: shadow)
	*off* does nothing. *shadow* traces, probes, predicts and records what it would change, and
	changes no scheduling. *active* also applies it.

*skelcast_partitions* (default: none)
	The partitions whose jobs Skelcast may watch and steer. With none, all. A job that names several
	must have each in the list. A job outside the scope is only ranked, by its limit and size, and only
	while it competes for nodes with one inside.

*skelcast_accounts* (default: none)
	The accounts that Skelcast may touch. With none, all.

*skelcast_users* (default: none)
	The users whose jobs Skelcast may touch. With none, all.

*skelcast_qos* (default: none)
	The QOS whose jobs Skelcast may touch, whether asked for or by default. With none, all.

*skelcast_exclude_partitions* (default: none)
	Partitions that are outside the scope, whatever the lists above say. So is a job that names one among others.

*skelcast_exclude_accounts* (default: none)
	The same for accounts.

*skelcast_exclude_users* (default: none)
	The same for users.

*skelcast_exclude_qos* (default: none)
	The same for QOS.

*skelcast_tracing* (default: yes)
	Watch jobs, and trace their MPI launches. Without it, no new skeleton is made.

# SCHEDULING

*skelcast_max_bonus* (default: 4d)
	The largest bonus for a short job, as the time that it would have to wait to earn as much. More
	than 2d is used only where jobs have lately waited that long. Beside a heavy weight such as fair
	share, 2d or more is worth a tenth of that weight. Very wide and overdue jobs get several times
	as much. *skelcast doctor* gives it in points. At most 30d; 0 turns all of it off.

*skelcast_placement* (default: yes)
	Steer a job to the class where it will finish first.

*skelcast_promotion* (default: yes)
	Start a job in a gap that its prediction fits and its time limit does not.

# PROBES AND SURVEYS

*skelcast_probe_percent* (default: 1)
	The share of a day's node time that probes may use. With 0, skeletons are modelled and never
	replayed.

*skelcast_probe_allowance* (default: 1h)
	The node time that probes may use at once, so that a new cluster can start.

*skelcast_probe_min_work* (default: 2m)
	A job that computes or writes for less than this outside MPI gets no skeleton for that part, since
	a probe on each class would not repay itself. At least 1s.

*skelcast_probe_max_time* (default: 30s)
	The deadline of one replay. From 1s to 1h.

*skelcast_probe_max_nodes* (default: 64)
	Wider jobs are modelled, not probed.

*skelcast_probe_max_age* (default: 14d)
	The age at which a probe is repeated.

*skelcast_probe_user* (default: skelcast)
	The user who runs probes and surveys, and owns the spool. It must exist on every node, and be
	neither root nor SlurmUser.

*skelcast_probe_qos* (default: none)
	The QOS of probes and surveys. With none, the probe user's default. Skelcast refuses it to users'
	own jobs.

*skelcast_probe_scratch* (default: none)
	A shared folder for replayed I/O. With none, the spool.

*skelcast_mpi* (default: pmix)
	The *srun --mpi* type that launches probes and surveys.

*skelcast_mpi_for_mpich* (default: pmi2)
	The same, for probes of jobs that used MPICH, Intel MPI, MVAPICH or Cray MPICH. In a build without
	Open MPI the survey uses MPICH, so set *skelcast_mpi* to this too.

*skelcast_mpi_owners* (default: none)
	A probe runs under the MPI that its job used, if only root and these users could have written it.
	Name the account that installs the site's modules. A job with any other MPI is modelled.

*skelcast_survey_parallel* (default: 32)
	The most survey jobs at a time, and the most probes.

# STORAGE

*skelcast_state_dir* (default: /var/lib/skelcast)
	The cache and the snapshot. It must be on a local disk of the controller, and SlurmUser must be
	able to enter it.

*skelcast_spool_dir* (default: /var/spool/skelcast)
	Traces and probes. It must be on a file system that all nodes share, with mode 1733 and
	owned by the probe user.

*skelcast_cache_mib* (default: 4096)
	The room for records, at which eviction starts. The file may reach twice this. One skeleton may
	take a quarter. At least 16.

*skelcast_user_quota_mib* (default: 256)
	The room for one user's skeletons. Past it, their least recently used goes.

*skelcast_retention* (default: 90d)
	How long a skeleton is kept after its last use, and history after it was stored. Each clean-up
	removes at most a day's worth more than the last, so a much shorter time takes effect gradually.

# THE DAEMON

*skelcast_port* (default: 6821)
	The TCP port on which the daemon answers *skelcast*(1).

*skelcast_metrics_file* (default: none)
	A file of Prometheus metrics to keep current, for the textfile collector of node_exporter.

*skelcast_interval* (default: 5s)
	The time between passes over the queue. From 0.2s to 1m.

*skelcast_rpc_rate* (default: 20)
	The most calls a second to slurmctld that read or update single jobs of users. Each pass makes six more.

# SEE ALSO

*skelcast*(1), *skelcastd*(8), *slurm.conf*(5)
