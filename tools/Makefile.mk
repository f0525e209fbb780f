# Writing the profile needs no job, so the tests can give it one of any size.
noinst_LTLIBRARIES += tools/libprofile.la
tools_libprofile_la_SOURCES = \
	tools/profile_data.h \
	tools/profile_files.h \
	tools/profile_json.c \
	tools/profile_totals.c tools/profile_totals.h \
	tools/profile_write.c \
	tools/text.c tools/text.h
tools/profile_write.lo: tools/page.html
EXTRA_DIST += tools/page.html

# Not linked to libshmem: it is preloaded into shells too.
pkglib_LTLIBRARIES += tools/libshmem-tools.la
tools_libshmem_tools_la_SOURCES = \
	tools/area.h \
	tools/array.h \
	tools/blocks.c tools/blocks.h \
	tools/call.c tools/call.h \
	tools/check.c tools/check.h \
	tools/check_collectives.c \
	tools/check_memory.c tools/check_memory.h \
	tools/describe.c tools/describe.h \
	tools/handles.c tools/handles.h \
	tools/hash.h \
	tools/locks.c tools/locks.h \
	tools/mail.c tools/mail.h \
	tools/pending.c tools/pending.h \
	tools/profile_count.c tools/profile_gather.c tools/profile.h \
	tools/report.c tools/report.h \
	tools/session.c tools/session.h \
	tools/shortcut.c tools/shortcut.h \
	tools/status.c tools/status.h \
	tools/symbols.c tools/symbols.h \
	tools/threads.c tools/threads.h \
	tools/watch.c tools/watch.h \
	tools/wrap_atomics.c tools/wrap_collectives.c tools/wrap_rma.c tools/wrap_setup.c \
	tools/wrap_waiting.c tools/wrap.h
tools_libshmem_tools_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS)
tools_libshmem_tools_la_LIBADD = tools/libprofile.la base/libbase.la $(LIBDW_LIBS)
tools_libshmem_tools_la_LDFLAGS = -module -avoid-version

check_PROGRAMS += tests/tools/synthetic_profile
tests_tools_synthetic_profile_LDADD = tools/libprofile.la base/libbase.la
