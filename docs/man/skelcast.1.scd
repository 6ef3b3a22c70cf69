skelcast(1)

# NAME

skelcast - predict the runtimes of jobs from short skeletons, for Slurm

# SYNOPSIS

*skelcast* _command_ [_option_...] [_argument_...]

# DESCRIPTION

Skelcast watches a job once and keeps a skeleton of it: a short sample of its computation,
communication and I/O. Replaying the skeleton on a class of nodes predicts the job's runtime
there. On a cluster, *skelcastd*(8) does this for jobs submitted with plain *sbatch*(1), and
uses the predictions for priority, placement and backfill. It never changes a time limit.
*sbatch --skelcast=off* leaves a job out.

# OPTIONS

*--help*
	Describe a command, with examples.

*--version*
	Print the version.

*--json*
	Print one JSON document, and nothing else, on stdout.

*--noheader*, *-n*; *--parsable*, *-p*; *--parsable2*, *-P*
	Format tables as *sacct*(1) does.

# COMMANDS THAT NEED NO SLURM

*skelcast record* *-o* _file_ [*--launcher* _command_] -- _launch_...
	Run a program, with or without MPI, pass on its output and exit status, and write its skeleton to the file
	given by *--output*. The launcher starts the reference replay; by default it is the part of
	_launch_ before the program.

*skelcast show* _file_ [*--html* _page_] [*--pnml*]
	Print a skeleton's summary, communication pattern and folded loops. The page draws its timeline
	and communication matrix. *--pnml* prints its stochastic Petri net instead.

*skelcast predict* _file_ [_option_...] [-- _launcher_...]
	Replay a skeleton, and predict the wall time of its launch under that launcher, with a 90%
	interval. Without MPI it replays here, or under any prefix. *--budget* is the seconds to spend, and *--deadline* those after which the replay is
	cut off. Replayed I/O goes to the folder *--scratch*, and takes at most *--scratch-mib*. The replay
	runs under the MPI that was recorded, if only you, root or a *--trust-user* could have written it.
	*--system-mpi* uses the one that Skelcast was built with.
	*--ranks* replays nothing, and asks the Petri net or the task graph about so many ranks on this machine.

*skelcast identify* _script_ [_argument_...] [_option_...]
	Say how a job script is recognised, without running any of it. *--wrap* gives a command line in
	its place, *--env* a submitted variable, *--uid* the owner, and *--array-task* one task of an
	array. *--chdir*, *--ntasks*, *--nodes*, *--job-name*, *--array*, *--signal*, *--time-min*,
	*--nodelist*, *--gres* and *--container* are as for sbatch.

*skelcast fit* _file_ [*--at* _name_=_value_,...] [_option_...]
	Fit a scaling model to Extra-P text or CSV, and predict at a point. *--region*, *--metric* and
	*--parameters* choose the data. *--method* overrides the choice by cross-validation.

*skelcast nodes classify* _xml_...
	Group hwloc topology files into classes.

*skelcast simulate* [_log_] [*--policy* _name_] [*--processors* _count_] [_option_...]
	Replay a job log under easy, easy++, perfect-sjbf or skelcast, or compare them
	all. *--levers* adds each lever alone, *--seeds* averages over shaken submit times,
	*--max-bonus* sets the priority bonus in hours, *--opt-out* has a share of the jobs opt out, and
	*--classes* and *--probe-error* model node classes. *--slurm-conf* _file_ takes the site's priority
	weights, and *--fair-share* assumes a heavy one. *--gpus* sets the number of GPUs, and *--partitions*
	gives partitions nodes of their own: _each_, or a list such as _short+long=4096,gpu=256_.
	The log is the output of *sacct*, a jobcomp file, CSV or SWF; without one, *sacct* is asked for the
	last 90 days. Its times are local unless *--timezone* _zone_ is given. *--cluster* _name_ takes one
	cluster's jobs.

# COMMANDS FOR USERS OF A CLUSTER

These find the daemon through slurm.conf, and authenticate as Slurm does. You see your own data. An
administrator, which is root or SlurmUser, sees everybody's, and may name one user with
*--user*. A skeleton's _id_ may be cut to its first digits.

*skelcast estimate* [_sbatch option_...] _script_ [_argument_...]
	Say how long the job would run on each class, what limit is safe, and when it would start in each
	partition. It submits nothing. *-n* and *-p* mean what they do for *sbatch*(1).

*skelcast queue* [_option_...]
	Say when your jobs will start and end, and warn of any that will probably reach its limit. *--jobs*, *--states*,
	*--account*, *--partition*, *--name* and *--me* filter as for *squeue*(1).

*skelcast jobs* [_option_...]
	Show the last week's jobs beside their limits and predictions, where their time went, and why one was slower
	than usual. *--jobs*, *--state*, *--starttime* and *--endtime* filter as for *sacct*(1), by a job's end.

*skelcast explain* _jobid_
	Say what was predicted and changed for a job, and why. It takes _123_, _123\_4_ and _123+1_.

*skelcast accuracy* [*--days* _count_]
	Compare each source's predictions with actual runtimes, beside users' own limits and the mean of
	their last two jobs.

*skelcast report* [*--html* _page_] [*--days* _count_]
	Show the waits that Skelcast saves and costs, by size and account (administrators), the share of jobs that it
	covers, and each promotion's outcome. The page is self-contained, and adds predicted against actual, node
	classes and latencies, probe cost, and what shadow mode would have changed.

*skelcast penalties list*
	List the users whose jobs get no bonus for now, and until when. A user sees only their own.

*skelcast penalties lift* _user_
	End that user's penalty. Only for administrators.

*skelcast cache list*
	List your skeletons, and those that are shared.

*skelcast cache show* _id_
	Show a skeleton's summary, and its result on each class.

*skelcast cache add* _file_ [*--job* _jobid_]
	Add a skeleton from *record*. It predicts your jobs that run the same command on the same inputs.
	With a job of yours, it stands for jobs that do the same work.

*skelcast cache remove* _id_...
	Remove skeletons and their results.

*skelcast cache export* {_id_ | *--all*} [*--output* _path_]
	Write a skeleton to a file, or all that you may see to _path_/_user_/_id_.skel.

*skelcast cache import* _path_... [*--keep-owners*]
	Add skeleton files, or folders of them. An administrator can give each to the user that its
	folder names.

*skelcast forget*
	Erase your skeletons, job records and history, at once and without asking.

*skelcast nodes list*
	List the node classes.

*skelcast status* [*--settings*]
	Show the daemon's health, or the settings that it is using.

*skelcast metrics*
	Print the daemon's metrics in Prometheus's text format.

*skelcast setup* [*--spool* _directory_] [*--apply*]
	Print what this site has yet to do to turn Skelcast on: the lines for slurm.conf and plugstack.conf, the
	sacctmgr commands and the directories. *--apply* makes the directories, and changes nothing of Slurm's.

*skelcast doctor* [*--no-jobs*]
	Check this host's set-up, and give the remedy for each mistake. It works with the daemon and
	slurmctld down, and fails if a check does. For an administrator it also runs a survey job and a
	probe, unless given *--no-jobs*.

# COMMANDS FOR ADMINISTRATORS

*skelcast history import* [_log_] [*--as* _user_] [*--timezone* _zone_] [*--cluster* _name_]
	Learn from past jobs, read as by *simulate*. Jobs already known are skipped. A user given as
	a number is a uid; *--as* counts every job as one user's.

*skelcast cache share* _id_ [*--off*]
	Let every user list, show and export a skeleton, and have their jobs predicted from it, or make it
	private again.

*skelcast cache gc*
	Apply retention and quotas now. The daemon does so every hour.

*skelcast cache verify* [*--repair*]
	Check every record, and fail if one is damaged. A repair removes those.

*skelcast nodes survey* [_hostlist_] [*--no-wait*]
	Measure idle nodes again.

*skelcast nodes pin* _class_ _hostlist_
	Keep nodes in a class, whatever is measured.

*skelcast nodes unpin* _hostlist_
	Let measurements decide again.

*skelcast undo*
	Restore every job that Skelcast changed. Run it as root on the controller, with the daemon stopped.

# ENVIRONMENT

*SLURM_CONF*
	The cluster's slurm.conf. Without it, /etc/slurm, /etc/slurm-llnl, /usr/local/etc and
	/run/slurm/conf are tried.

# EXIT STATUS

0 for success, 1 for failure and 2 for wrong usage. *record* passes on the status of its launch.

# EXAMPLES

```
skelcast record -o melt.skel -- mpirun -np 2 lmp -in in.melt
skelcast predict melt.skel -- mpirun -np 2 --mca btl self,tcp
skelcast explain $(sbatch --parsable melt.sh)
```

# SEE ALSO

*skelcastd*(8), *skelcast.conf*(5), *sbatch*(1)
