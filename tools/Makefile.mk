# Writing the profile needs no job, so the tests can give it one of any size.
noinst_LTLIBRARIES += tools/libprofile.la
tools_libprofile_la_SOURCES = \
	tools/profile/data.h \
	tools/profile/files.h \
	tools/profile/json.c \
	tools/profile/totals.c tools/profile/totals.h \
	tools/profile/write.c \
	tools/record/text.c tools/record/text.h
tools/profile/write.lo: tools/profile/page.html
EXTRA_DIST += tools/profile/page.html

# Not linked to libshmem: it is preloaded into shells too.
pkglib_LTLIBRARIES += tools/libshmem-tools.la

tools_libshmem_tools_la_SOURCES = \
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

tools_libshmem_tools_la_SOURCES += \
	tools/check/check.c tools/check/check.h \
	tools/check/checksum.c tools/check/checksum.h \
	tools/check/collectives.c tools/check/collectives.h \
	tools/check/exchange.c tools/check/exchange.h \
	tools/check/memory.c tools/check/memory.h \
	tools/check/misuse.c tools/check/misuse.h \
	tools/check/pending.c tools/check/pending.h \
	tools/check/requests.c tools/check/requests.h

tools_libshmem_tools_la_SOURCES += \
	tools/hang/report.c tools/hang/report.h \
	tools/hang/watch.c tools/hang/watch.h

tools_libshmem_tools_la_SOURCES += \
	tools/profile/count.c \
	tools/profile/gather.c \
	tools/profile/profile.h

tools_libshmem_tools_la_SOURCES += \
	tools/record/area.c tools/record/area.h \
	tools/record/array.h \
	tools/record/blocks.c tools/record/blocks.h \
	tools/record/call.h \
	tools/record/call_site.c tools/record/call_site.h \
	tools/record/describe.c tools/record/describe.h \
	tools/record/handles.c tools/record/handles.h \
	tools/record/hash.h \
	tools/record/job.c tools/record/job.h \
	tools/record/locks.c tools/record/locks.h \
	tools/record/query.c tools/record/query.h \
	tools/record/started.c tools/record/started.h \
	tools/record/status.c tools/record/status.h \
	tools/record/symbols.c tools/record/symbols.h \
	tools/record/threads.c tools/record/threads.h

tools_libshmem_tools_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS)
tools_libshmem_tools_la_LIBADD = tools/libprofile.la base/libbase.la $(LIBDW_LIBS)
tools_libshmem_tools_la_LDFLAGS = -module -avoid-version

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
