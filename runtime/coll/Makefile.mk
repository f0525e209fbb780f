noinst_LTLIBRARIES += runtime/coll/libcoll.la
# At -O2, GCC leaves loops of unknown length scalar unless asked.
runtime_coll_libcoll_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize
runtime_coll_libcoll_la_LIBADD = -lm
runtime_coll_libcoll_la_SOURCES = \
	runtime/coll/active_set.c runtime/coll/active_set.h \
	runtime/coll/alltoall.c \
	runtime/coll/alltoallv.c runtime/coll/alltoallv.h \
	runtime/coll/background.c runtime/coll/background.h \
	runtime/coll/broadcast.c \
	runtime/coll/collect.c \
	runtime/coll/collectives.h \
	runtime/coll/comm.c runtime/coll/comm.h \
	runtime/coll/comm_pause.c runtime/coll/comm_transfer.c \
	runtime/coll/device.c \
	runtime/coll/kernels.c runtime/coll/kernels.h \
	runtime/coll/placement.c runtime/coll/placement.h \
	runtime/coll/pool.c runtime/coll/pool.h \
	runtime/coll/reduce.c \
	runtime/coll/requests.c runtime/coll/requests.h \
	runtime/coll/rounds.c runtime/coll/rounds.h \
	runtime/coll/scratch.h \
	runtime/coll/subcomm.c runtime/coll/subcomm.h \
	runtime/coll/team.c runtime/coll/team.h runtime/coll/team_index.h runtime/coll/team_table.h \
	runtime/coll/tree.c runtime/coll/tree.h runtime/coll/tree_shape.c

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/collective_growth
tests_unit_collective_growth_LDADD = runtime/coll/libcoll.la memheap/libmemheap.la \
	sshmem/libsshmem.la base/libbase.la $(CMOCKA_LIBS)
endif
