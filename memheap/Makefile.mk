noinst_LTLIBRARIES += memheap/libmemheap.la
# GCC would load a range as one vector just after storing its two words, which stalls the processor.
memheap_libmemheap_la_CFLAGS = $(AM_CFLAGS) -fno-tree-slp-vectorize
memheap_libmemheap_la_SOURCES = \
	memheap/agreement.h \
	memheap/allocator.c memheap/allocator.h \
	memheap/backing.h \
	memheap/budget.c memheap/budget.h \
	memheap/contents.c memheap/contents.h \
	memheap/density.c memheap/density.h \
	memheap/depot.c memheap/depot.h \
	memheap/device_heap.c memheap/device_heap.h \
	memheap/extents.c memheap/extents.h \
	memheap/fingerprint.c memheap/fingerprint.h \
	memheap/fork_order.c memheap/fork_order.h \
	memheap/globals.c memheap/globals.h \
	memheap/growth.c memheap/growth.h \
	memheap/handover.c memheap/handover.h \
	memheap/heap.c memheap/heap.h \
	memheap/image.c memheap/image.h \
	memheap/local_socket.c memheap/local_socket.h \
	memheap/neighbours.c memheap/neighbours.h \
	memheap/numa.c memheap/numa.h \
	memheap/pages.c memheap/pages.h \
	memheap/regions.h \
	memheap/remap.c memheap/remap.h \
	memheap/reserve.c memheap/reserve.h \
	memheap/segments.c memheap/segments.h \
	memheap/space.c memheap/space.h \
	memheap/survey.c memheap/survey.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/allocator tests/unit/memheap
tests_unit_memheap_LDADD = memheap/libmemheap.la sshmem/libsshmem.la base/libbase.la $(CMOCKA_LIBS)
tests_unit_allocator_LDADD = memheap/libmemheap.la base/libbase.la $(CMOCKA_LIBS)
endif
