# Build against the exact Slurm that will load the plugins:
#   rpmbuild -tb skelcast-VERSION.tar.gz --define 'slurm_source /path/to/configured/slurm'
# The build fetches nothing. Without slurm_source the site_factor plugin is left out.
%bcond_without openmpi
%bcond_without mpich
%bcond_without munge
%bcond_without papi
# With a build tree that is already there, as scripts/package has.
%bcond_with built

%{!?slurm_version:%global slurm_version %(rpm -q --queryformat '%%{VERSION}' slurm-devel)}
%{!?slurm_plugins:%global slurm_plugins %{_libdir}/slurm}
%global own %{_prefix}/lib/skelcast
%global debug_package %{nil}
%global _build_id_links none
# An MPI comes from the site's modules, and is loaded only in a job that uses it.
%global __requires_exclude ^lib(mpi|open-).*$

Name:           skelcast
Version:        0.1.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Runtime prediction for Slurm: the command and the SPANK plugin
License:        GPL-3.0-or-later
Source0:        skelcast-%{version}.tar.gz

BuildRequires:  gcc-c++ >= 12, cmake >= 3.25, ninja-build, pkgconfig, scdoc, slurm-devel
BuildRequires:  boost-devel, cli11-devel, eigen3-devel, flatbuffers-compiler, flatbuffers-devel, fmt-devel
BuildRequires:  hwloc-devel, json-devel, libdivsufsort-devel, libsodium-devel, libsvm-devel, libzstd-devel
BuildRequires:  libzstd-static, libstdc++-static, lmdb-devel, spdlog-devel, xxhash-devel, zlib-devel
BuildRequires:  zydis-devel >= 4
%if %{with munge}
BuildRequires:  munge-devel
%endif
%if %{with papi}
BuildRequires:  papi-devel
%endif
%if %{with openmpi}
BuildRequires:  openmpi-devel
%endif
%if %{with mpich}
BuildRequires:  mpich-devel
%endif
# slurmctld refuses to start with a plugin that was built for any other version.
Requires:       slurm = %{slurm_version}
Requires(pre):  shadow-utils
Recommends:     %{name}-node = %{version}-%{release}

%description
Skelcast watches a job once, replays its skeleton on each class of nodes, and feeds the predicted runtime into
Slurm's priority, placement and backfill. This package is all that a login host needs.

%package node
Summary:        Runtime prediction for Slurm: the watcher, the tracer and the replayer
Requires:       %{name} = %{version}-%{release}

%description node
For compute nodes, and wherever `skelcast record` and `skelcast predict` are to run.

%package controller
Summary:        Runtime prediction for Slurm: the daemon and slurmctld's plugins
Requires:       %{name} = %{version}-%{release}

%description controller
For the controller and its backups.

%prep
%if %{without built}
%autosetup
%endif

%build
%if %{without built}
export PKG_CONFIG_PATH=%{_libdir}/openmpi/lib/pkgconfig:%{_libdir}/mpich/lib/pkgconfig
cmake -S . -B build -G Ninja -DSKELCAST_TESTS=OFF %{?slurm_source:-DSKELCAST_SLURM_SOURCE=%{slurm_source}} \
  -DSKELCAST_OPEN_MPI=%{with openmpi} -DSKELCAST_MPICH=%{with mpich} -DSKELCAST_MUNGE=%{with munge} \
  -DSKELCAST_PAPI=%{with papi}
cmake --build build
%endif

%install
DESTDIR=%{buildroot} cmake --install build --prefix %{_prefix} --strip
mkdir -p %{buildroot}%{slurm_plugins}
: >%{_topdir}/controller.files
for plugin in spank_skelcast.so job_submit_skelcast.so site_factor_skelcast.so skelcast.so; do
  [ -e %{buildroot}%{own}/$plugin ] || continue
  ln -sr %{buildroot}%{own}/$plugin %{buildroot}%{slurm_plugins}/$plugin
  [ $plugin = spank_skelcast.so ] || printf '%s\n' %{own}/$plugin %{slurm_plugins}/$plugin >>%{_topdir}/controller.files
done
find %{buildroot}%{own} -mindepth 1 -maxdepth 1 '(' -name 'libskelcast-*' -o -name openmpi ')' -printf '%{own}/%%f\n' \
  >%{_topdir}/node.files

%pre
# Slurm needs one uid for the user on every host.
getent passwd skelcast >/dev/null ||
  useradd --system --uid 64731 --user-group --home-dir /nonexistent --shell /sbin/nologin skelcast || :

%post controller
systemctl daemon-reload >/dev/null 2>&1 && systemctl try-restart skelcastd.service || :

%preun controller
if [ "$1" = 0 ]; then
  systemctl disable --now skelcastd.service >/dev/null 2>&1 || :
  [ ! -d /var/lib/skelcast/cache ] || skelcast undo >&2 || :
  if grep -qiE '^ *(JobSubmitPlugins|PrioritySiteFactorPlugin) *=[^#]*skelcast' /etc/slurm/slurm.conf 2>/dev/null; then
    echo "skelcast: WARNING: slurmctld will not start again until you take skelcast out of" \
      "JobSubmitPlugins and PrioritySiteFactorPlugin in slurm.conf" >&2
  fi
fi

%files
%{_bindir}/skelcast
%dir %{own}
%{own}/spank_skelcast.so
%{slurm_plugins}/spank_skelcast.so
%{_prefix}/lib/sysusers.d/skelcast.conf
%{_datadir}/bash-completion/completions/skelcast
%{_datadir}/doc/skelcast
%{_datadir}/man/man1/skelcast.1*
%{_datadir}/man/man5/skelcast.conf.5*

%files node -f %{_topdir}/node.files
%{_bindir}/skelcast-courier
%{_bindir}/skelcast-replay
%{_bindir}/skelcast-survey

%files controller -f %{_topdir}/controller.files
%{_bindir}/skelcastd
%{_bindir}/skelcast-worker
%{_prefix}/lib/systemd/system/skelcastd.service
%{_datadir}/man/man8/skelcastd.8*
