# Written in C, so that neither building nor loading libshmem needs anything of Fortran's.
runtime_libshmem_la_SOURCES += \
	runtime/fortran/atomics.c \
	runtime/fortran/collectives.c \
	runtime/fortran/entry.h \
	runtime/fortran/locks.c \
	runtime/fortran/memory.c \
	runtime/fortran/rma.c \
	runtime/fortran/routines.h \
	runtime/fortran/setup.c \
	runtime/fortran/waiting.c
