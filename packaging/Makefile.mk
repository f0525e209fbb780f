# $(call relative_path,FROM,TO): installed files find each other wherever the tree is moved.
relative_path = $(shell realpath -ms --relative-to='$1' '$2')

# $(call command_name,NAME): what --program-prefix and the like make of it.
command_name = $(shell echo '$1' | sed '$(transform)')

# $(call fill_template,TEMPLATE,DIRECTORY[,SED-ARGUMENTS]) makes a file to install in DIRECTORY.
fill_template = $(MKDIR_P) $(@D) && sed $3 \
	-e 's|@TO_PREFIX[@]|$(call relative_path,$2,$(prefix))|g' \
	-e 's|@TO_BIN[@]|$(call relative_path,$2,$(bindir))|g' \
	-e 's|@TO_INCLUDE[@]|$(call relative_path,$2,$(includedir))|g' \
	-e 's|@TO_LIB[@]|$(call relative_path,$2,$(libdir))|g' \
	-e 's|@TO_MAN[@]|$(call relative_path,$2,$(mandir))|g' \
	-e 's|@TO_NAMES[@]|$(call relative_path,$2,$(names_prefix))|g' \
	-e 's|@TO_NAMES_BIN[@]|$(call relative_path,$2,$(names_bin))|g' \
	-e 's|@TO_NAMES_LIB[@]|$(call relative_path,$2,$(names_lib))|g' \
	-e 's|@OSHRUN[@]|$(call command_name,oshrun)|g' \
	-e 's|@STATIC_LIBS[@]|$(strip $(PMIX_LIBS) $(LIBS))|g' \
	-e 's|@VERSION[@]|$(VERSION)|g' \
	$(srcdir)/$1 >$@.tmp && mv $@.tmp $@

firstincludedir = $(pkgincludedir)/first
firstinclude_HEADERS = packaging/first/shmem.h packaging/first/shmemx.h packaging/first/pshmem.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/symheap.pc
packaging/symheap.pc: packaging/symheap.pc.in Makefile
	$(AM_V_GEN)$(call fill_template,$@.in,$(pkgconfigdir))

cmakedir = $(libdir)/cmake/Symheap
cmake_DATA = packaging/SymheapConfig.cmake packaging/SymheapConfigVersion.cmake
$(cmake_DATA): %: %.in Makefile
	$(AM_V_GEN)$(call fill_template,$@.in,$(cmakedir))

# A module's file is named for its version.
symheap_modulefiledir = $(modulefilesdir)/symheap
symheap_modulefile_DATA = packaging/$(VERSION)
packaging/$(VERSION): packaging/modulefile.in Makefile
	$(AM_V_GEN)$(call fill_template,packaging/modulefile.in,$(symheap_modulefiledir))

CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA) $(symheap_modulefile_DATA)
EXTRA_DIST += \
	packaging/SymheapConfig.cmake.in packaging/SymheapConfigVersion.cmake.in \
	packaging/modulefile.in packaging/symheap.pc.in \
	packaging/bundle_headers.sh packaging/released-symbols packaging/symbols.sh \
	debian/changelog debian/control debian/copyright debian/rules debian/source/format \
	debian/libshmem1.install debian/symheap.docs debian/symheap.install debian/symheap.links
