# Writing the profile needs no job, so the tests can give it one of any size.
noinst_LTLIBRARIES += tools/libprofile.la
tools_libprofile_la_SOURCES = \
	tools/profile/data.h \
	tools/profile/files.h \
	tools/profile/json.c \
	tools/profile/json_text.c tools/profile/json_text.h \
	tools/profile/totals.c tools/profile/totals.h \
	tools/profile/trace.c tools/profile/trace.h \
	tools/profile/write.c \
	tools/record/text.c tools/record/text.h
tools/profile/write.lo: tools/profile/page.html
EXTRA_DIST += tools/profile/page.html

noinst_LTLIBRARIES += tools/libtools.la
tools_libtools_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS)
tools_libtools_la_LIBADD = tools/libprofile.la base/libbase.la $(LIBDW_LIBS)

tools_libtools_la_SOURCES = \
	tools/wrap/atomics.c \
	tools/wrap/attach.c tools/wrap/attach.h \
	tools/wrap/collectives.c \
	tools/wrap/dispatch.c tools/wrap/dispatch.h \
	tools/wrap/exchange.c \
	tools/wrap/forall.c \
	tools/wrap/fortran.c \
	tools/wrap/lookup.c tools/wrap/lookup.h \
	tools/wrap/requests.c \
	tools/wrap/rma.c \
	tools/wrap/setup.c \
	tools/wrap/shortcut.c tools/wrap/shortcut.h \
	tools/wrap/waiting.c \
	tools/wrap/wrap.h

tools_libtools_la_SOURCES += \
	tools/check/check.c tools/check/check.h \
	tools/check/checksum.c tools/check/checksum.h \
	tools/check/collectives.c tools/check/collectives.h \
	tools/check/exchange.c tools/check/exchange.h \
	tools/check/memory.c tools/check/memory.h \
	tools/check/misuse.c tools/check/misuse.h \
	tools/check/pending.c tools/check/pending.h \
	tools/check/requests.c tools/check/requests.h

tools_libtools_la_SOURCES += \
	tools/hang/report.c tools/hang/report.h \
	tools/hang/stuck.c tools/hang/stuck.h \
	tools/hang/watch.c tools/hang/watch.h

tools_libtools_la_SOURCES += \
	tools/profile/count.c \
	tools/profile/counters.c tools/profile/counters.h \
	tools/profile/endings.c tools/profile/endings.h \
	tools/profile/gather.c tools/profile/gather.h \
	tools/profile/profile.h \
	tools/profile/snapshot.c tools/profile/snapshot.h \
	tools/profile/timeline.c tools/profile/timeline.h

tools_libtools_la_SOURCES += \
	tools/race/agents.c tools/race/agents.h \
	tools/race/allocator.c tools/race/allocator.h \
	tools/race/buffers.c tools/race/buffers.h \
	tools/race/clock.c tools/race/clock.h \
	tools/race/collectives.c tools/race/collectives.h \
	tools/race/deeds.c tools/race/deeds.h \
	tools/race/history.c tools/race/history.h \
	tools/race/inbox.c tools/race/inbox.h \
	tools/race/local.c tools/race/local.h \
	tools/race/meetings.c tools/race/meetings.h \
	tools/race/ordering.c tools/race/ordering.h \
	tools/race/outbox.c tools/race/outbox.h \
	tools/race/race.c tools/race/race.h \
	tools/race/releases.c tools/race/releases.h \
	tools/race/report.c tools/race/report.h \
	tools/race/rings.c tools/race/rings.h \
	tools/race/shadow.c tools/race/shadow.h \
	tools/race/sites.c tools/race/sites.h \
	tools/race/streams.h \
	tools/race/threads.c tools/race/threads.h \
	tools/race/transfers.c tools/race/transfers.h \
	tools/race/watched.c tools/race/watched.h

tools_libtools_la_SOURCES += \
	tools/record/area.c tools/record/area.h \
	tools/record/array.h \
	tools/record/blocks.c tools/record/blocks.h \
	tools/record/call.h \
	tools/record/call_site.c tools/record/call_site.h \
	tools/record/describe.c tools/record/describe.h \
	tools/record/findings.c tools/record/findings.h \
	tools/record/handles.c tools/record/handles.h \
	tools/record/hash.h \
	tools/record/job.c tools/record/job.h \
	tools/record/locks.c tools/record/locks.h \
	tools/record/polls.c tools/record/polls.h \
	tools/record/query.c tools/record/query.h \
	tools/record/stacks.c tools/record/stacks.h \
	tools/record/started.c tools/record/started.h \
	tools/record/status.c tools/record/status.h \
	tools/record/symbols.c tools/record/symbols.h \
	tools/record/threads.c tools/record/threads.h

# Not linked to libshmem: they are preloaded into shells too.
pkglib_LTLIBRARIES += tools/libshmem-tools.la tools/libshmem-races.la
tools_libshmem_tools_la_SOURCES =
tools_libshmem_tools_la_LIBADD = tools/libtools.la
tools_libshmem_tools_la_LDFLAGS = -module -avoid-version

tools_libshmem_races_la_SOURCES = \
	tools/threading/gomp.c \
	tools/threading/interpose.c tools/threading/interpose.h \
	tools/threading/ompt.c \
	tools/threading/openmp.c tools/threading/openmp.h \
	tools/threading/pthreads.c \
	tools/threading/signals.c
tools_libshmem_races_la_LIBADD = tools/libtools.la
tools_libshmem_races_la_LDFLAGS = -module -avoid-version

# For oshcc --check-races. It is never sanitized itself.
ARFLAGS = cr
instrumentdir = $(pkglibdir)
instrument_LIBRARIES = tools/libshmem-instrument.a
dist_instrument_DATA = tools/instrument/instrument.specs
tools_libshmem_instrument_a_SOURCES = \
	tools/instrument/accesses.c \
	tools/instrument/atomics.c tools/instrument/atomics.h \
	tools/instrument/hooks.h \
	tools/instrument/statics.c \
	tools/instrument/wide_atomics.c
tools_libshmem_instrument_a_CFLAGS = -std=c11 -fPIC -fvisibility=hidden $(WARNING_CFLAGS)

check_PROGRAMS += tests/tools/synthetic_profile
tests_tools_synthetic_profile_LDADD = tools/libprofile.la base/libbase.la

# oshinfo --network becomes this program. It finds libshmem in an installation that has moved, too.
helpersdir = $(pkglibdir)
helpers_PROGRAMS = tools/network-check
tools_network_check_SOURCES = \
	tools/network/checks.c \
	tools/network/main.c \
	tools/network/network.h \
	tools/network/speeds.c \
	tools/network/survey.c \
	transports/modules/adapters.c
tools_network_check_CFLAGS = $(AM_CFLAGS)
tools_network_check_LDFLAGS = $(AM_LDFLAGS) -Wl,-rpath,'$$ORIGIN/..'
tools_network_check_LDADD = runtime/libshmem.la
