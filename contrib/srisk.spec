# rpmbuild -tb srisk-VERSION.tar.gz --define 'xgboost PREFIX' builds all three packages.
# With --without predictor it builds only those for compute and login nodes, and needs no XGBoost.
%bcond_without predictor
%global slurm_release %(rpm -q --qf '%%{VERSION}' slurm-devel 2>/dev/null | grep -oE '^[0-9]+[.][0-9]+' || echo 0)
# XGBoost comes from outside the package manager.
%global __requires_exclude ^libxgboost
%global __brp_check_rpaths %{nil}

Name:           srisk
Version:        0.1.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Failure predictor for Slurm clusters
License:        GPL-3.0-or-later
Source0:        srisk-%{version}.tar.gz
BuildRequires:  gcc make pkgconfig slurm-devel munge-devel jansson-devel
%if %{with predictor}
BuildRequires:  libzstd-devel xxhash-devel libarchive-devel pcre2-devel systemd-devel libevent-devel openblas-devel
BuildRequires:  sqlite-devel systemd-rpm-macros
%endif
Requires:       srisk-client = %{version}-%{release}
Requires:       slurm

%description
srisk learns from a cluster's logs which nodes are about to fail, drains them,
and has their jobs checkpoint and requeue. This package has the daemon and the
commands that train and test models. It goes on one host of a cluster.

%package client
Summary:        The srisk command and its configuration
Requires:       munge

%description client
The srisk command and its configuration, for every host.

%package spank
Summary:        The SPANK plugin of srisk
Requires:       srisk-client = %{version}-%{release}
Requires:       (slurm >= %{slurm_release} with slurm < %{slurm_release}.99)

%description spank
The plugin, for compute and login nodes. It works only with the release of
Slurm that it was built for.

%prep
%autosetup

%build
# The plain libopenblas is the serial build, which is wrong when two threads call it.
%configure --docdir=%{_docdir}/srisk --without-mpi %{!?with_predictor:--disable-predictor} \
    %{?xgboost:--with-xgboost=%{xgboost}} BLAS_CFLAGS=-I%{_includedir}/openblas BLAS_LIBS=-lopenblasp
%make_build

%install
%make_install

%if %{with predictor}
%post
%systemd_post sriskd.service srisk-train.timer

%preun
%systemd_preun sriskd.service srisk-train.timer

%postun
%systemd_postun_with_restart sriskd.service

%files
%{_sbindir}/sriskd
%{_libexecdir}/srisk
%{_docdir}/srisk
%{_mandir}/man8/sriskd.8*
%{_datadir}/srisk/cluster
%{_datadir}/srisk/prometheus
%{_prefix}/lib/systemd/system/srisk*
%endif

%files client
%license LICENSE
%dir %{_sysconfdir}/srisk
%config(noreplace) %{_sysconfdir}/srisk/srisk.conf
%{_bindir}/srisk
%{_datadir}/bash-completion/completions/srisk
%{_mandir}/man1/srisk.1*
%{_mandir}/man5/srisk.conf.5*
%dir %{_datadir}/srisk
%{_datadir}/srisk/checkpoint-job.sh
%{_datadir}/srisk/rsyslog
%{_datadir}/srisk/srisk.conf

%files spank
%{_libdir}/srisk
%{_mandir}/man8/spank_srisk.8*
%{_datadir}/srisk/plugstack.conf
