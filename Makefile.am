# The programs are built where they lie when installed, so that srisk finds srisk-offline in both places.
bin_PROGRAMS = bin/srisk
noinst_LIBRARIES = libcommon.a libcli.a

AM_CPPFLAGS = -include config.h -I$(srcdir) -I$(srcdir)/predictor -DSYSCONFDIR='"$(sysconfdir)"' \
	-DLOCALSTATEDIR='"$(localstatedir)"' -DPKGDATADIR='"$(pkgdatadir)"' $(COMMON_CFLAGS) $(PREDICTOR_CFLAGS) \
	$(BLAS_CFLAGS) $(IGRAPH_CFLAGS:-I%=-isystem %) $(MPI_CFLAGS:-I%=-isystem %)
AM_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -fno-math-errno $(WARNINGS)
AM_LDFLAGS = -Wl,--as-needed
COMMON = libcommon.a $(COMMON_LIBS) -lm

libcommon_a_SOURCES = \
	common/client.c common/client.h common/clock.c common/clock.h common/config.c common/config.h \
	common/config_keys.c common/config_keys.h common/error.c common/error.h common/file.c common/file.h \
	common/json.c common/json.h common/memory.c common/memory.h common/optin.c common/optin.h common/text.c \
	common/text.h common/wire.c common/wire.h
libcli_a_SOURCES = \
	predictor/cli/command.c predictor/cli/command.h predictor/cli/command_table.c predictor/cli/command_table.h \
	predictor/cli/sheet.c predictor/cli/sheet.h predictor/cli/show.c predictor/cli/show.h

bin_srisk_SOURCES = \
	predictor/cli/check.c predictor/cli/check.h predictor/cli/doctor.c predictor/cli/main.c
bin_srisk_CPPFLAGS = $(AM_CPPFLAGS) -DBIN_TO_LIBEXEC="\"$$(realpath -ms --relative-to='$(bindir)' '$(pkglibexecdir)')\""
bin_srisk_LDADD = libcli.a $(COMMON)

# The sample is installed as srisk.conf too, but never over a site's own.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)/srisk'
	test -e '$(DESTDIR)$(sysconfdir)/srisk/srisk.conf' || $(INSTALL_DATA) $(srcdir)/contrib/srisk.conf '$(DESTDIR)$(sysconfdir)/srisk'
uninstall-local:
	! cmp -s $(srcdir)/contrib/srisk.conf '$(DESTDIR)$(sysconfdir)/srisk/srisk.conf' || rm '$(DESTDIR)$(sysconfdir)/srisk/srisk.conf'

dist_man_MANS = docs/srisk.1 docs/srisk.conf.5 docs/spank_srisk.8
dist_pkgdata_DATA = contrib/srisk.conf
dist_pkgdata_SCRIPTS = contrib/checkpoint-job.sh
pkgdata_DATA = contrib/plugstack.conf
rsyslogdir = $(pkgdatadir)/rsyslog
dist_rsyslog_DATA = contrib/rsyslog/centre.conf contrib/rsyslog/centre.logrotate contrib/rsyslog/node-forward.conf \
	contrib/rsyslog/node-imjournal.conf contrib/rsyslog/node-imklog.conf
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contrib/completion/srisk

# Files that name the places of others.
SERVICES = contrib/systemd/sriskd.service contrib/systemd/srisk-train.service
$(SERVICES): contrib/systemd/sandbox.conf
contrib/plugstack.conf $(SERVICES): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|@bindir[@]|$(bindir)|; s|@sbindir[@]|$(sbindir)|; s|@pkglibdir[@]|$(pkglibdir)|' \
		$(filter-out Makefile,$^) >$@

# Text that is compiled in, as C string literals.
EMBEDDED = sql/store-1.sql sql/actions-1.sql predictor/events/default.rules predictor/report/page.css
INCLUDED = $(EMBEDDED:=.inc)
$(INCLUDED): %.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $< >$@

CLEANFILES = contrib/plugstack.conf $(SERVICES) $(INCLUDED)
EXTRA_DIST = $(EMBEDDED) $(SERVICES:=.in) LICENSE .clang-format .clang-tidy ruff.toml docs/sriskd.8 contrib/build \
	contrib/debian contrib/debs contrib/demo contrib/packages contrib/plugstack.conf.in contrib/srisk.spec \
	contrib/systemd/sandbox.conf tests/.shellcheckrc tests/helpers.bash tests/lint tests/run tests/cli tests/fuzz/run \
	tests/fuzz/seeds tests/cluster/large $(wildcard $(srcdir)/tests/bench/*.py $(srcdir)/tests/cluster/*.ba*)

# For the packages: such as 22.05.
print-slurm-release:
	@version=$$(($$(echo SLURM_VERSION_NUMBER | $(CC) $(CPPFLAGS) -E -P -include slurm/slurm_version.h - | tail -n 1))); \
		printf '%d.%02d\n' $$((version >> 16)) $$((version >> 8 & 255))

plugindir = $(pkglibdir)
plugin_PROGRAMS = spank_srisk.so
spank_srisk_so_SOURCES = \
	spank/job_script.c spank/options.c spank/plugin.c spank/plugin.h spank/report.c spank/slurmd.c spank/step.c
spank_srisk_so_LDFLAGS = $(AM_LDFLAGS) -shared
spank_srisk_so_LDADD = $(COMMON)

if PREDICTOR
BUILT_SOURCES = $(INCLUDED)
dist_man_MANS += docs/sriskd.8
dist_doc_DATA = README.md CHANGELOG.md
manualdir = $(docdir)/docs
dist_manual_DATA = docs/architecture.md docs/configuration.md docs/enforce.md docs/evaluation.png docs/install.md \
	docs/jobs.md docs/logs.md docs/models.md docs/operating.md docs/performance.md docs/security.md
prometheusdir = $(pkgdatadir)/prometheus
dist_prometheus_DATA = contrib/prometheus/alerts.yml contrib/prometheus/grafana.json
dist_pkgdata_SCRIPTS += contrib/cluster
unit_DATA = $(SERVICES)
dist_unit_DATA = contrib/systemd/srisk-train.timer

sbin_PROGRAMS = sbin/sriskd
pkglibexec_PROGRAMS = libexec/srisk/srisk-offline
noinst_LIBRARIES += liboffline.a libpredictor.a libportable.a
KERNELS = libportable.a
PREDICTOR = libpredictor.a $(KERNELS) $(COMMON) $(PREDICTOR_LIBS) $(BLAS_LIBS) $(XGBOOST_LIBS) $(IGRAPH_LIBS) -lslurm

libpredictor_a_SOURCES = \
	predictor/base/action.c predictor/base/action.h predictor/base/cluster.c predictor/base/cluster.h \
	predictor/base/map.c predictor/base/map.h predictor/base/pack.c predictor/base/pack.h \
	predictor/base/parallel.c predictor/base/parallel.h predictor/base/program.c predictor/base/program.h \
	predictor/base/progress.c predictor/base/progress.h predictor/base/random.h predictor/base/records.c \
	predictor/base/records.h predictor/base/regex.c predictor/base/regex.h \
	predictor/ingest/dump.c predictor/ingest/dump.h predictor/ingest/follow.c predictor/ingest/follow.h \
	predictor/ingest/header.c predictor/ingest/header.h predictor/ingest/history.c predictor/ingest/history.h \
	predictor/ingest/input.c predictor/ingest/input.h predictor/ingest/journal.c predictor/ingest/journal.h \
	predictor/ingest/logfile.c predictor/ingest/logfile.h predictor/ingest/parser.c predictor/ingest/parser.h \
	predictor/ingest/splitter.c predictor/ingest/splitter.h predictor/ingest/stamp.c predictor/ingest/stamp.h \
	predictor/ingest/strand.c predictor/ingest/strand.h predictor/ingest/tally.c predictor/ingest/tally.h \
	predictor/store/batch.c predictor/store/batch.h predictor/store/block.c predictor/store/block.h \
	predictor/store/cursor.c predictor/store/cursor.h predictor/store/db.c predictor/store/db.h \
	predictor/store/ledger.c predictor/store/ledger.h predictor/store/nodes.c predictor/store/nodes.h \
	predictor/store/private.h predictor/store/retention.c predictor/store/retention.h predictor/store/shelf.c \
	predictor/store/shelf.h predictor/store/staging.c predictor/store/staging.h predictor/store/store.c \
	predictor/store/store.h predictor/store/tables.c \
	predictor/events/census.c predictor/events/census.h predictor/events/field.c predictor/events/field.h \
	predictor/events/grouping.c predictor/events/grouping.h predictor/events/health.c predictor/events/health.h \
	predictor/events/miner.c predictor/events/miner.h predictor/events/pace.c predictor/events/pace.h \
	predictor/events/rules.c predictor/events/rules.h predictor/events/shape.c predictor/events/shape.h \
	predictor/events/stream.c predictor/events/stream.h predictor/events/timeline.c predictor/events/timeline.h \
	predictor/events/vocabulary.c predictor/events/vocabulary.h predictor/events/window.c \
	predictor/events/window.h \
	predictor/slurm/accounting.c predictor/slurm/accounting.h predictor/slurm/compat.h \
	predictor/slurm/controller.c predictor/slurm/controller.h predictor/slurm/convert.c predictor/slurm/convert.h \
	predictor/slurm/execute.c predictor/slurm/execute.h predictor/slurm/hostlist.c predictor/slurm/hostlist.h \
	predictor/decoder/attention.c predictor/decoder/attention.h predictor/decoder/decoder.c \
	predictor/decoder/decoder.h predictor/decoder/dispatch.c predictor/decoder/generate.c \
	predictor/decoder/generate.h predictor/decoder/gradient.c predictor/decoder/gradient.h \
	predictor/decoder/kernels.h predictor/decoder/optimizer.c predictor/decoder/optimizer.h \
	predictor/decoder/narrow.c predictor/decoder/narrow.h \
	predictor/decoder/pass.c predictor/decoder/pass.h predictor/decoder/sequences.h \
	predictor/learn/boost.c predictor/learn/boost.h predictor/learn/calibration.c predictor/learn/calibration.h \
	predictor/learn/overlap.c predictor/learn/overlap.h predictor/learn/statistics.c predictor/learn/statistics.h \
	predictor/learn/text.c predictor/learn/text.h predictor/learn/trees.c predictor/learn/trees.h \
	predictor/risk/alarm.c predictor/risk/alarm.h predictor/risk/bookmark.c predictor/risk/bookmark.h \
	predictor/risk/examples.c predictor/risk/examples.h predictor/risk/explain.c predictor/risk/explain.h \
	predictor/risk/gate.c predictor/risk/gate.h predictor/risk/member.c predictor/risk/member.h \
	predictor/risk/model.c predictor/risk/model.h predictor/risk/risk.c predictor/risk/risk.h \
	predictor/risk/scorer.c predictor/risk/scorer.h predictor/risk/signs.c predictor/risk/signs.h \
	predictor/risk/succession.c predictor/risk/succession.h predictor/risk/symbols.c predictor/risk/symbols.h \
	predictor/risk/train.c predictor/risk/train.h predictor/risk/trial.c predictor/risk/trial.h \
	predictor/outcome/fit.c predictor/outcome/fit.h predictor/outcome/forecaster.c predictor/outcome/forecaster.h \
	predictor/outcome/habits.c predictor/outcome/habits.h predictor/outcome/note.c predictor/outcome/note.h \
	predictor/outcome/sketch.c predictor/outcome/sketch.h \
	predictor/policy/deciding.h predictor/policy/drains.c predictor/policy/jobs.c predictor/policy/memory.c \
	predictor/policy/memory.h predictor/policy/policy.c predictor/policy/policy.h \
	predictor/pipeline/blame.c predictor/pipeline/blame.h predictor/pipeline/cases.c predictor/pipeline/cases.h \
	predictor/pipeline/pipeline.c predictor/pipeline/pipeline.h predictor/pipeline/tracker.c \
	predictor/pipeline/tracker.h \
	predictor/backtest/backtest.h predictor/backtest/documents.c predictor/backtest/documents.h \
	predictor/backtest/jobs.c predictor/backtest/jobs_paper.c predictor/backtest/nodes.c \
	predictor/backtest/nodes_paper.c predictor/backtest/recent.c predictor/backtest/recent.h \
	predictor/backtest/savings.c predictor/backtest/savings.h \
	predictor/query/jobs.c predictor/query/nodes.c predictor/query/query.c predictor/query/query.h \
	predictor/report/chart.c predictor/report/chart.h predictor/report/evaluation.c predictor/report/figures.h \
	predictor/report/fleet.c predictor/report/html.c predictor/report/html.h

liboffline_a_SOURCES = \
	predictor/cli/backup.c predictor/cli/evaluate.c predictor/cli/forecast.c predictor/cli/import.c \
	predictor/cli/offline.c predictor/cli/offline.h predictor/cli/page.c predictor/cli/page.h \
	predictor/cli/parse.c predictor/cli/replay.c predictor/cli/report.c predictor/cli/stored.c \
	predictor/cli/survey.c predictor/cli/survey.h predictor/cli/train.c
libexec_srisk_srisk_offline_SOURCES = predictor/cli/offline_main.c
libexec_srisk_srisk_offline_LDADD = liboffline.a libcli.a $(PREDICTOR)

sbin_sriskd_SOURCES = \
	predictor/daemon/actor.c predictor/daemon/daemon.h predictor/daemon/intake.c predictor/daemon/jobs.c \
	predictor/daemon/main.c predictor/daemon/notes.c predictor/daemon/reports.c predictor/daemon/requests.c \
	predictor/daemon/retention.c predictor/daemon/server.c predictor/daemon/server.h predictor/daemon/slurm_link.c \
	predictor/daemon/metrics.c predictor/daemon/status.c predictor/daemon/worker.c predictor/daemon/worker.h
sbin_sriskd_LDADD = $(PREDICTOR)

noinst_PROGRAMS = contrib/simulate
contrib_simulate_SOURCES = contrib/simulate.c
contrib_simulate_LDADD = $(COMMON)

check_PROGRAMS = tests/unit/unit
TESTS = tests/unit/unit
tests_unit_unit_SOURCES = \
	tests/unit/common.c tests/unit/decoder.c tests/unit/events.c tests/unit/follow.c tests/unit/learn.c \
	tests/unit/main.c tests/unit/policy.c tests/unit/store.c tests/unit/text.c tests/unit/unit.h \
	tests/unit/world.c tests/unit/world.h
tests_unit_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_unit_LDADD = $(PREDICTOR) $(CMOCKA_LIBS)

if MPI
pkglibexec_PROGRAMS += libexec/srisk/srisk-mpi
libexec_srisk_srisk_mpi_SOURCES = predictor/mpi/main.c predictor/mpi/ranks.c predictor/mpi/ranks.h
libexec_srisk_srisk_mpi_LDADD = liboffline.a libcli.a $(PREDICTOR) $(MPI_LIBS)
check_PROGRAMS += tests/cluster/gradient
tests_cluster_gradient_SOURCES = tests/cluster/gradient.c predictor/mpi/ranks.c
tests_cluster_gradient_LDADD = $(PREDICTOR) $(MPI_LIBS)
endif
test-programs: all
	$(MAKE) $(check_PROGRAMS)

FUZZERS = tests/fuzz/dumps tests/fuzz/logs tests/fuzz/protocol tests/fuzz/settings
EXTRA_PROGRAMS = $(FUZZERS) tests/bench/decoder
LDADD = $(PREDICTOR)
noinst_HEADERS = tests/fuzz/fuzz.h
$(FUZZERS): private AM_LDFLAGS += -fsanitize=fuzzer
fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(FUZZERS)

# Without these settings of malloc, PyTorch is much slower.
PYTHON = python3
bench: all
	$(MAKE) tests/bench/decoder
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000 \
		$(PYTHON) $(srcdir)/tests/bench/peers.py . $(CASES)

bench-scale: all
	$(srcdir)/contrib/cluster . $(PYTHON) $(srcdir)/tests/bench/scale.py .

# For clang-tidy.
print-flags:
	@echo -I. $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) -std=gnu11 -DKERNELS=kernels_portable -DBIN_TO_LIBEXEC='""'

# One source, once for each vector width.
VECTOR_CODE = predictor/decoder/kernels.c predictor/decoder/lanes.h predictor/decoder/products.c \
	predictor/decoder/products.h
KERNEL_CFLAGS = $(AM_CFLAGS) -fopenmp-simd -ffp-contract=fast -fno-trapping-math
libportable_a_SOURCES = $(VECTOR_CODE)
libportable_a_CFLAGS = $(KERNEL_CFLAGS) -DKERNELS=kernels_portable
if X86_64
noinst_LIBRARIES += libavx2.a libavx512.a
KERNELS += libavx2.a libavx512.a
libavx2_a_SOURCES = $(VECTOR_CODE)
libavx2_a_CFLAGS = $(KERNEL_CFLAGS) -DKERNELS=kernels_avx2 -mavx2 -mfma
libavx512_a_SOURCES = $(VECTOR_CODE)
libavx512_a_CFLAGS = $(KERNEL_CFLAGS) -DKERNELS=kernels_avx512 -mavx512f -mavx512vl -mfma -mprefer-vector-width=512
endif
endif
