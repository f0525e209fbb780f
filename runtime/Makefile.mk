lib_LTLIBRARIES += runtime/libshmem.la
runtime_libshmem_la_SOURCES = \
	runtime/api/atomics.c \
	runtime/api/collectives.c \
	runtime/api/contexts.c \
	runtime/api/exchange.c \
	runtime/api/export.h \
	runtime/api/forall.c \
	runtime/api/locks.c \
	runtime/api/memory.c runtime/api/memory.h \
	runtime/api/ordering.c \
	runtime/api/reductions.c \
	runtime/api/replaced.c runtime/api/replaced.h \
	runtime/api/requests.c \
	runtime/api/rma.c runtime/api/rma.h \
	runtime/api/setup.c \
	runtime/api/signals.c \
	runtime/api/streams.c \
	runtime/api/teams.c \
	runtime/api/waiting.c \
	runtime/job/control.c runtime/job/control.h \
	runtime/job/departure.c runtime/job/departure.h \
	runtime/job/device_start.c runtime/job/device_start.h \
	runtime/job/exit_hooks.c runtime/job/exit_hooks.h \
	runtime/job/exit_order.c runtime/job/exit_order.h \
	runtime/job/foreign_launcher.c runtime/job/foreign_launcher.h \
	runtime/job/gateways.c runtime/job/gateways.h \
	runtime/job/global_exit.c runtime/job/global_exit.h \
	runtime/job/host.c runtime/job/host.h \
	runtime/job/identity.c runtime/job/identity.h \
	runtime/job/init.c runtime/job/init.h \
	runtime/job/languages.c runtime/job/languages.h \
	runtime/job/launcher.c runtime/job/launcher.h \
	runtime/job/lifeline.c runtime/job/lifeline.h \
	runtime/job/monitor.c runtime/job/monitor.h \
	runtime/job/mpich.c runtime/job/mpich.h \
	runtime/job/open_mpi.c \
	runtime/job/pmi_client.c \
	runtime/job/pmi_connection.c runtime/job/pmi_connection.h \
	runtime/job/pmi_hosts.c runtime/job/pmi_hosts.h \
	runtime/job/pmix_client.c \
	runtime/job/program_threads.c runtime/job/program_threads.h \
	runtime/job/protocol.h \
	runtime/job/tool_interface.c runtime/job/tool_interface.h \
	runtime/announce.c runtime/announce.h \
	runtime/condition.c runtime/condition.h \
	runtime/context.c runtime/context.h \
	runtime/device_transfer.c runtime/device_transfer.h \
	runtime/forall.c runtime/forall.h \
	runtime/inline_map.c runtime/inline_map.h \
	runtime/lock.c runtime/lock.h \
	runtime/pe_set.h \
	runtime/state.c runtime/state.h \
	runtime/target.c runtime/target.h \
	runtime/transfer.c runtime/transfer.h \
	runtime/update_queue.c runtime/update_queue.h
runtime_libshmem_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
runtime_libshmem_la_LIBADD = \
	runtime/coll/libcoll.la transports/libtransports.la memheap/libmemheap.la \
	sshmem/libsshmem.la base/libbase.la $(PMIX_LIBS)
# nodelete: the library's threads and exit handlers must outlive a dlclose.
runtime_libshmem_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/runtime/libshmem.map
EXTRA_runtime_libshmem_la_DEPENDENCIES = runtime/libshmem.map
EXTRA_DIST += runtime/libshmem.map

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/pmi_hosts
tests_unit_pmi_hosts_SOURCES = tests/unit/pmi_hosts.c runtime/job/pmi_hosts.c
tests_unit_pmi_hosts_CFLAGS = $(AM_CFLAGS)
tests_unit_pmi_hosts_LDADD = base/libbase.la $(CMOCKA_LIBS)
endif
