lib_LTLIBRARIES += runtime/libshmem.la
runtime_libshmem_la_SOURCES = \
	runtime/api/atomics.c \
	runtime/api/collectives.c \
	runtime/api/contexts.c \
	runtime/api/locks.c \
	runtime/api/memory.c \
	runtime/api/ordering.c \
	runtime/api/reductions.c \
	runtime/api/rma.c \
	runtime/api/setup.c \
	runtime/api/signals.c \
	runtime/api/teams.c \
	runtime/api/waiting.c \
	runtime/api/export.h \
	runtime/condition.c runtime/condition.h \
	runtime/context.c runtime/context.h \
	runtime/control.c runtime/control.h \
	runtime/ending.c runtime/ending.h \
	runtime/foreign_launcher.c runtime/foreign_launcher.h \
	runtime/global_exit.c runtime/global_exit.h \
	runtime/identity.c runtime/identity.h \
	runtime/inline_map.c runtime/inline_map.h \
	runtime/launch.c runtime/launch.h \
	runtime/leaving.c runtime/leaving.h \
	runtime/lifecycle.c runtime/lifecycle.h \
	runtime/lock.c runtime/lock.h \
	runtime/main_thread.c runtime/main_thread.h \
	runtime/monitor.c runtime/monitor.h \
	runtime/open_mpi.c \
	runtime/pe_set.h \
	runtime/team.c runtime/team.h runtime/team_table.h \
	runtime/tool_interface.c runtime/tool_interface.h \
	runtime/transfer.c runtime/transfer.h \
	runtime/update_queue.c runtime/update_queue.h \
	runtime/state.h
runtime_libshmem_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
runtime_libshmem_la_LIBADD = \
	runtime/coll/libcoll.la transports/libtransports.la memheap/libmemheap.la \
	sshmem/libsshmem.la base/libbase.la $(PMIX_LIBS)
# nodelete: the library's threads and exit handlers must outlive a dlclose.
runtime_libshmem_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/runtime/libshmem.map
EXTRA_runtime_libshmem_la_DEPENDENCIES = runtime/libshmem.map
EXTRA_DIST += runtime/libshmem.map
