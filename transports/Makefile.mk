noinst_LTLIBRARIES += transports/libtransports.la

# engine/
transports_libtransports_la_SOURCES = \
	transports/engine/address.c transports/engine/address.h \
	transports/engine/await.c transports/engine/await.h \
	transports/engine/batch.c transports/engine/batch.h \
	transports/engine/buffer.c transports/engine/buffer.h \
	transports/engine/channel.c transports/engine/channel.h \
	transports/engine/context.c transports/engine/context.h \
	transports/engine/context_setup.c \
	transports/engine/describe.c \
	transports/engine/descriptors.c transports/engine/descriptors.h \
	transports/engine/endpoint.c transports/engine/endpoint.h \
	transports/engine/errand.h \
	transports/engine/errands.c transports/engine/errands.h \
	transports/engine/fatal.c transports/engine/fatal.h \
	transports/engine/flush.c transports/engine/flush.h \
	transports/engine/gateways.c transports/engine/gateways.h \
	transports/engine/keys.c transports/engine/keys.h \
	transports/engine/local.h \
	transports/engine/lone.c transports/engine/lone.h \
	transports/engine/net.h \
	transports/engine/node.c transports/engine/node.h \
	transports/engine/nudges.c transports/engine/nudges.h \
	transports/engine/operations.c \
	transports/engine/path.c transports/engine/path.h \
	transports/engine/piece.c transports/engine/piece.h \
	transports/engine/port.c transports/engine/port.h \
	transports/engine/progress.c transports/engine/progress.h \
	transports/engine/quiet.c \
	transports/engine/rdma.c transports/engine/rdma.h \
	transports/engine/receive.c transports/engine/receive.h \
	transports/engine/records.h \
	transports/engine/registration.c transports/engine/registration.h \
	transports/engine/send.c transports/engine/send.h \
	transports/engine/spinner.c transports/engine/spinner.h \
	transports/engine/startup.c \
	transports/engine/state.c transports/engine/state.h \
	transports/engine/stream.c transports/engine/stream.h \
	transports/engine/watchdog.c transports/engine/watchdog.h \
	transports/engine/work.c transports/engine/work.h

# device/
transports_libtransports_la_SOURCES += \
	transports/device/area.h \
	transports/device/copy.c transports/device/copy.h \
	transports/device/device.c transports/device/device.h \
	transports/device/events.c transports/device/events.h \
	transports/device/server.c transports/device/server.h \
	transports/device/staging.c transports/device/staging.h \
	transports/device/state.c transports/device/state.h

# modules/: the contract and the loader are part of the library, and each transport is loaded.
transports_libtransports_la_SOURCES += \
	transports/modules/adapters.c transports/modules/adapters.h \
	transports/modules/loader.c transports/modules/loader.h \
	transports/modules/module.h \
	transports/modules/process_state.c transports/modules/process_state.h
transports_libtransports_la_CPPFLAGS = $(AM_CPPFLAGS) -DSH_MODULES_DIR='"$(pkglibdir)"' \
	-DSH_MODULES_FROM_BINDIR='"$(call relative_path,$(bindir),$(pkglibdir))"'

TRANSPORT_LDFLAGS = -module -avoid-version -shared

if HAVE_UCX
pkglib_LTLIBRARIES += transports/ucx.la
transports_ucx_la_SOURCES = transports/modules/ucx.c
transports_ucx_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
transports_ucx_la_LDFLAGS = $(TRANSPORT_LDFLAGS)
transports_ucx_la_LIBADD = $(UCX_LIBS)
endif

if HAVE_LIBFABRIC
pkglib_LTLIBRARIES += transports/ofi.la
transports_ofi_la_SOURCES = transports/modules/ofi.c \
	transports/modules/ofi_choice.c transports/modules/ofi_choice.h \
	transports/modules/ofi_providers.c transports/modules/ofi_providers.h
transports_ofi_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
transports_ofi_la_LDFLAGS = $(TRANSPORT_LDFLAGS)
transports_ofi_la_LIBADD = $(LIBFABRIC_LIBS)
endif

# Tests

# Libtool makes a module only if it has a path to install it to, though this one never is.
check_LTLIBRARIES += tests/network/reorder.la
tests_network_reorder_la_SOURCES = tests/network/reorder.c
tests_network_reorder_la_LDFLAGS = $(TRANSPORT_LDFLAGS) -rpath $(pkglibdir)

if HAVE_LIBFABRIC
check_LTLIBRARIES += tests/fabrics/imitation.la
tests_fabrics_imitation_la_SOURCES = $(transports_ofi_la_SOURCES) tests/fabrics/endpoints.c \
	tests/fabrics/imitation.c tests/fabrics/imitation.h tests/fabrics/regions.c
tests_fabrics_imitation_la_CPPFLAGS = $(transports_ofi_la_CPPFLAGS) \
	-Dsh_transport_module=imitation_inner_module
tests_fabrics_imitation_la_LDFLAGS = $(TRANSPORT_LDFLAGS) -rpath $(pkglibdir) \
	-Wl,--wrap=fi_getinfo,--wrap=fi_fabric,--wrap=fi_version
tests_fabrics_imitation_la_LIBADD = $(LIBFABRIC_LIBS)
endif

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/batch
tests_unit_batch_LDADD = transports/libtransports.la base/libbase.la $(CMOCKA_LIBS)
check_PROGRAMS += tests/unit/channel
ENGINE_TEST_LIBS = transports/libtransports.la memheap/libmemheap.la sshmem/libsshmem.la \
	base/libbase.la $(CMOCKA_LIBS)
tests_unit_channel_LDADD = $(ENGINE_TEST_LIBS)
check_PROGRAMS += tests/unit/network_failures
tests_unit_network_failures_LDADD = $(ENGINE_TEST_LIBS)
check_PROGRAMS += tests/unit/spinner
tests_unit_spinner_LDADD = $(ENGINE_TEST_LIBS)
check_PROGRAMS += tests/unit/message_counts
tests_unit_message_counts_LDADD = $(ENGINE_TEST_LIBS)
tests_unit_message_counts_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=sh_now_ns,--wrap=sh_sleeper_sleep
endif
