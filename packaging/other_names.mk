# The names by which build files look for Open MPI and Sandia OpenSHMEM. In a prefix that Open MPI may
# share or be shadowed by, they go in a prefix within it, which only those who ask for it search.
# The prefix that configure got decides, so that "make install prefix=..." keeps the layout.
is_shared_prefix = $(or $(filter / /usr /usr/local,$(abspath @prefix@)),$(is_renamed))
is_renamed = $(filter-out oshcc,$(call command_name,oshcc))
names_prefix = $(if $(is_shared_prefix),$(exec_prefix)/lib/symheap,$(prefix))
names_bin = $(if $(is_shared_prefix),$(names_prefix)/bin,$(bindir))
names_lib = $(if $(is_shared_prefix),$(names_prefix)/lib,$(libdir))

# Each is TARGET:LINK.
command_links = $(foreach name,$1 $2,$(bindir)/$(call command_name,$1):$(names_bin)/$(name))
library_links = $(foreach name,$1 $2,$(libdir)/$1:$(names_lib)/$(name))
other_names = \
	$(call command_links,oshcc,shmemcc) \
	$(call command_links,oshc++,oshcxx oshCC shmemc++ shmemcxx shmemCC) \
	$(call command_links,oshfort,shmemfort) \
	$(call command_links,oshrun,shmemrun) \
	$(call command_links,oshinfo) \
	$(call library_links,libshmem.so,liboshmem.so libsma.so) \
	$(call library_links,libshmem.so.1)

# $(call for_each_link,COMMAND), with $$target and $$link set. A file needs no link to itself.
for_each_link = for pair in $(other_names); do \
		target="$(DESTDIR)$${pair%%:*}" link="$(DESTDIR)$${pair\#*:}"; \
		if [ "$$(realpath -ms "$$target")" != "$$(realpath -ms "$$link")" ]; then $1 || exit; fi; \
	done

# A target is missing where there is no shared library.
install-exec-hook:
	$(MKDIR_P) "$(DESTDIR)$(names_bin)" "$(DESTDIR)$(names_lib)"
	$(call for_each_link,[ ! -e "$$target" ] || \
		ln -sfn "$$(realpath -ms --relative-to="$${link%/*}" "$$target")" "$$link")
	$(if $(is_shared_prefix),ln -sfn $(call relative_path,$(names_prefix),$(firstincludedir)) \
		"$(DESTDIR)$(names_prefix)/include")

uninstall-hook:
	$(call for_each_link,[ ! -L "$$link" ] || rm "$$link")
	$(if $(is_shared_prefix),rm -f "$(DESTDIR)$(names_prefix)/include")

names_pkgconfigdir = $(names_lib)/pkgconfig
names_pkgconfig_DATA = packaging/oshmem.pc packaging/oshmem-c.pc packaging/oshmem-cxx.pc \
	packaging/oshmem-fort.pc packaging/sandia-openshmem.pc
$(names_pkgconfig_DATA): packaging/symheap.pc.in Makefile
	$(AM_V_GEN)$(call fill_template,packaging/symheap.pc.in,$(names_pkgconfigdir))
CLEANFILES += $(names_pkgconfig_DATA)
