# Installed as source, for users to compile with oshcc or oshfort.
examplesdir = $(docdir)/examples
dist_examples_DATA = examples/example.h examples/hello.c examples/gups.c examples/stencil.c \
	examples/bucket_sort.c examples/kmer_count.c examples/ring.f90
