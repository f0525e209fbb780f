ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -DSHMEM_SYMHEAP_NO_INLINE -I$(srcdir) -I$(srcdir)/include
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS) $(SANITIZER_CFLAGS)

# Each folder's Makefile.mk adds to these.
bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md .ci .clang-format .clang-tidy .shellcheckrc docs scripts tests

# Whole folders are distributed, and a build in the source tree leaves its files in them.
dist-hook:
	cd "$(distdir)" && chmod -R u+w . && rm -f $(check_PROGRAMS) && \
	find docs tests \( -name '*.o' -o -name '*.l[oa]' -o -name .dirstamp -o -name .deps -o -name .libs \) \
		-prune -exec rm -rf {} +
	$(srcdir)/packaging/bundle_headers.sh "$(distdir)" pmix $(CC) $(CPPFLAGS) $(PMIX_CFLAGS)
	$(srcdir)/packaging/bundle_headers.sh "$(distdir)" hwloc $(CC) $(CPPFLAGS) $(HWLOC_CFLAGS)

include include/Makefile.mk
include base/Makefile.mk
include sshmem/Makefile.mk
include memheap/Makefile.mk
include transports/Makefile.mk
include runtime/coll/Makefile.mk
include runtime/Makefile.mk
include runtime/fortran/Makefile.mk
include tools/Makefile.mk
include launcher/Makefile.mk
include examples/Makefile.mk
include bench/Makefile.mk
include docs/Makefile.mk
include packaging/Makefile.mk
include packaging/other_names.mk
include tests/Makefile.mk

# For scripts/lint: what any source file may need in order to compile.
.PHONY: print-cppflags
print-cppflags:
	@printf '%s\n' -I"$(abs_builddir)" $(PMIX_CFLAGS) $(HWLOC_CFLAGS) $(UCX_CFLAGS) $(LIBFABRIC_CFLAGS) \
		$(OSHRUN_PATHS) $(filter -DSH_%,$(transports_libtransports_la_CPPFLAGS))
