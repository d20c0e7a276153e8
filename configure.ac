AC_INIT([srisk], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CC
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([predictor],
    [AS_HELP_STRING([--disable-predictor], [build only the plugin and the client, for compute nodes])],
    [], [enable_predictor=yes])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AC_ARG_WITH([xgboost], [AS_HELP_STRING([--with-xgboost=PREFIX], [find XGBoost under PREFIX])])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi=NAME], [the pkg-config name of MPI, for training across nodes (mpich)])],
    [], [with_mpi=mpich])

AC_ARG_WITH([systemdsystemunitdir], [AS_HELP_STRING([--with-systemdsystemunitdir=DIR], [where the units go])],
    [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([unitdir], [$with_systemdsystemunitdir])

AC_SUBST([WARNINGS], ["-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes"])
dnl Callbacks ignore parameters, and records are filled in part, on purpose.
WARNINGS="$WARNINGS -Wno-unused-parameter -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])

PKG_CHECK_MODULES([COMMON], [jansson >= 2.13 munge])
AC_CHECK_HEADER([slurm/spank.h], [], [AC_MSG_ERROR([Slurm's headers are missing; set CPPFLAGS and LDFLAGS])])

AS_IF([test "$enable_predictor" = yes], [
    PKG_CHECK_MODULES([PREDICTOR], [sqlite3 >= 3.34 libzstd libarchive libpcre2-8 libsystemd libevent_core libevent_extra])
    PKG_CHECK_MODULES([BLAS], [openblas])
    AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxHash's header is missing])])
    AC_CHECK_LIB([slurm], [slurm_init], [:], [AC_MSG_ERROR([libslurm is missing; set LDFLAGS])])
    dnl For predictor/slurm/compat.h.
    AC_CHECK_MEMBERS([job_info_t.step_id], [], [], [[#include <slurm/slurm.h>]])
    AC_CHECK_DECLS([slurm_free_ctl_conf], [], [], [[#include <slurm/slurm.h>]])

    AS_IF([test -d "$with_xgboost"], [
        PREDICTOR_CFLAGS="$PREDICTOR_CFLAGS -idirafter $with_xgboost/include"
        XGBOOST_LIBS="$with_xgboost/lib/libxgboost.so -Wl,-rpath,$with_xgboost/lib"
    ], [
        AC_CHECK_LIB([xgboost], [XGBoosterSaveModelToBuffer], [XGBOOST_LIBS=-lxgboost],
            [AC_MSG_ERROR([XGBoost 1.6 or later is missing; see --with-xgboost])])
    ])
    AC_SUBST([XGBOOST_LIBS])
    PKG_CHECK_MODULES([IGRAPH], [igraph >= 0.10 igraph < 1], [AC_DEFINE([HAVE_IGRAPH], [1], [igraph is present.])],
        [AC_MSG_NOTICE([igraph is missing, so the job paper's Infomap features are left out])])
    PKG_CHECK_MODULES([MPI], [$with_mpi], [have_mpi=yes], [AC_MSG_NOTICE([without MPI, training uses one node])])
    PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([cmocka is missing, so `make check` will not build])])
])
AM_CONDITIONAL([PREDICTOR], [test "$enable_predictor" = yes])
AM_CONDITIONAL([MPI], [test "$have_mpi" = yes])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
