noinst_LTLIBRARIES += sshmem/libsshmem.la
sshmem_libsshmem_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
sshmem_libsshmem_la_SOURCES = \
	sshmem/sshmem.c sshmem/sshmem.h sshmem/backend.h \
	sshmem/huge.c sshmem/library.c sshmem/mapping.c sshmem/pages.c sshmem/touched.c \
	sshmem/cuda_api.h sshmem/cuda_driver.c sshmem/cuda_driver.h \
	sshmem/cuda_extent.c sshmem/cuda_extent.h \
	sshmem/file.c sshmem/mmap.c sshmem/posix.c sshmem/sysv.c sshmem/verbs.c sshmem/xpmem.c

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/sshmem
tests_unit_sshmem_LDADD = sshmem/libsshmem.la base/libbase.la $(CMOCKA_LIBS)
endif

if HAVE_VERBS
check_PROGRAMS += tests/backends/rdma
tests_backends_rdma_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
tests_backends_rdma_LDADD = sshmem/libsshmem.la base/libbase.la $(VERBS_LIBS)
endif
