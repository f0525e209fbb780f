include_HEADERS = include/shmem.h include/shmemx.h include/pshmem.h

mppincludedir = $(includedir)/mpp
mppinclude_HEADERS = include/mpp/shmem.h include/mpp/shmemx.h include/mpp/pshmem.h

# Fortran's INCLUDE knows no path relative to the including file, so each place gets a copy. Build
# tools drop -I/usr/include, which gfortran does not search by itself; they keep symheap/first.
FORTRAN_INCLUDES = include/shmem.fh include/shmemx.fh
firstmppincludedir = $(firstincludedir)/mpp
include_HEADERS += $(FORTRAN_INCLUDES)
mppinclude_HEADERS += $(FORTRAN_INCLUDES)
firstinclude_DATA = $(FORTRAN_INCLUDES)
firstmppinclude_DATA = $(FORTRAN_INCLUDES)

pkginclude_HEADERS = \
	include/symheap/arguments.h \
	include/symheap/families.h \
	include/symheap/flags.h \
	include/symheap/forall.h \
	include/symheap/generics.h \
	include/symheap/hide_macros.h \
	include/symheap/inline.h \
	include/symheap/overloads.h \
	include/symheap/profiled_flags.h \
	include/symheap/requests.h \
	include/symheap/restore_macros.h \
	include/symheap/routines.h \
	include/symheap/shmem4py.h \
	include/symheap/types.h
