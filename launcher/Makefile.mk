bin_PROGRAMS += launcher/oshrun
launcher_oshrun_SOURCES = \
	launcher/allocation.c launcher/allocation.h \
	launcher/binding.c launcher/binding.h \
	launcher/environment.c launcher/environment.h \
	launcher/flux.c launcher/flux.h \
	launcher/guard.c launcher/guard.h \
	launcher/host_syntax.c launcher/host_syntax.h \
	launcher/hosts.c launcher/hosts.h \
	launcher/inherited.c launcher/inherited.h \
	launcher/lines.c launcher/lines.h \
	launcher/lost_hosts.c launcher/lost_hosts.h \
	launcher/options.c launcher/options.h \
	launcher/oshrun.c \
	launcher/output.c launcher/output.h \
	launcher/output_style.h \
	launcher/pe_files.c launcher/pe_files.h \
	launcher/placement.c launcher/placement.h \
	launcher/placement_report.c launcher/placement_report.h \
	launcher/policy.c launcher/policy.h \
	launcher/pmi_server.c launcher/pmi_server.h \
	launcher/prterun.c launcher/prterun.h \
	launcher/prterun_hosts.c launcher/prterun_hosts.h \
	launcher/prterun_parameters.c launcher/prterun_parameters.h \
	launcher/prterun_placement.c launcher/prterun_placement.h \
	launcher/prterun_tags.c launcher/prterun_tags.h \
	launcher/relay.c launcher/relay.h \
	launcher/server.c launcher/server.h \
	launcher/sink.c launcher/sink.h \
	launcher/spawn.c launcher/spawn.h \
	launcher/spool.c launcher/spool.h \
	launcher/supervisor.c launcher/supervisor.h \
	launcher/support.c launcher/support.h \
	launcher/topology.c launcher/topology.h \
	launcher/usage.c launcher/usage.h
OSHRUN_PATHS = \
	-DSH_BIN_TO_PKGLIB='"$(call relative_path,$(bindir),$(pkglibdir))"' \
	-DSH_BIN_TO_PKGDATA='"$(call relative_path,$(bindir),$(pkgdatadir))"'
launcher_oshrun_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS) $(HWLOC_CFLAGS) $(OSHRUN_PATHS)
launcher_oshrun_LDADD = base/libbase.la $(PMIX_LIBS) $(HWLOC_LIBS) $(OPENPTY_LIBS)
dist_pkgdata_DATA = launcher/leaks.supp

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/binding
tests_unit_binding_SOURCES = tests/unit/binding.c launcher/binding.c launcher/policy.c \
	launcher/support.c launcher/topology.c
tests_unit_binding_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
tests_unit_binding_LDADD = base/libbase.la $(HWLOC_LIBS) $(CMOCKA_LIBS)
endif

bin_SCRIPTS += launcher/oshcc launcher/oshc++ launcher/oshfort
CLEANFILES += launcher/oshcc launcher/oshc++ launcher/oshfort
EXTRA_DIST += launcher/wrapper.in

# $(call make_wrapper,LANGUAGE,VARIABLE,COMPILER)
make_wrapper = $(call fill_template,launcher/wrapper.in,$(bindir), \
	-e 's|@LANGUAGE[@]|$1|g' \
	-e 's|@COMPILER_VARIABLE[@]|$2|g' \
	-e 's|@COMPILER[@]|$(filter-out -std=%,$3)|g') && chmod +x $@

launcher/oshcc: launcher/wrapper.in Makefile
	$(AM_V_GEN)$(call make_wrapper,C,SYMHEAP_CC,$(CC))

launcher/oshc++: launcher/wrapper.in Makefile
	$(AM_V_GEN)$(call make_wrapper,C++,SYMHEAP_CXX,$(CXX))

launcher/oshfort: launcher/wrapper.in Makefile
	$(AM_V_GEN)$(call make_wrapper,Fortran,SYMHEAP_FC,$(FC))

dist_man_MANS += launcher/oshrun.1 launcher/oshcc.1 launcher/oshfort.1
nodist_man1_MANS = launcher/oshc++.1
CLEANFILES += launcher/oshc++.1

launcher/oshc++.1: launcher/oshcc.1
	$(AM_V_GEN)$(MKDIR_P) launcher && cat $(srcdir)/launcher/oshcc.1 >$@

bin_PROGRAMS += launcher/oshinfo
launcher_oshinfo_SOURCES = launcher/oshinfo.c launcher/support.c
launcher_oshinfo_CPPFLAGS = $(AM_CPPFLAGS) $(OSHRUN_PATHS)
launcher_oshinfo_LDADD = transports/libtransports.la sshmem/libsshmem.la base/libbase.la
dist_man_MANS += launcher/oshinfo.1
