skelcastd(8)

# NAME

skelcastd - Skelcast's daemon

# SYNOPSIS

*skelcastd* [*--verbose*]

# DESCRIPTION

*skelcastd* runs as root on the host of the primary slurmctld. It surveys the nodes, builds
skeletons from the traces of finished jobs, replays them as short jobs of a service user, and
predicts each job's runtime on each class of nodes. In active mode it sets site factors, narrows
jobs to a class, and promotes jobs into gaps. It answers *skelcast*(1) over TCP, authenticated
by MUNGE or auth/slurm.

It stays in the foreground and logs to stderr. Its settings come from slurmctld, for which it
waits, and follow *scontrol reconfigure*: see *skelcast.conf*(5).

slurmctld never waits for it. While it is down every job still runs, and new jobs are left as on
stock Slurm. It may be killed at any moment: what it had stored is intact at the next start.

# OPTIONS

*-v*, *--verbose*
	Log details too, such as each dropped connection.

*-V*, *--version*
	Print the version.

# SIGNALS

SIGTERM and SIGINT stop it in order.

# FILES

_/var/lib/skelcast/cache/_
	Skeletons, probe results and history, in LMDB. A damaged file is moved to _damaged-N/_ inside,
	and the daemon starts afresh. A cache from a newer release stops it.

_/var/lib/skelcast/snapshot_
	All that the plugins inside slurmctld read.

_/var/lib/skelcast/slurmctld/jobs_
	The index of a long queue, which the site_factor plugin writes.

_/var/spool/skelcast/_
	Traces and probes, on a file system that all nodes share. Mode 1733, owned by the probe user.

# ENVIRONMENT

*SLURM_CONF*
	The cluster's slurm.conf. AuthType, AuthInfo and SlurmUser are read from it at the start.

# EXIT STATUS

0 after a signal to stop, 1 after a failure and 2 for wrong usage.

# SEE ALSO

*skelcast*(1), *skelcast.conf*(5), *slurmctld*(8), *munged*(8)
