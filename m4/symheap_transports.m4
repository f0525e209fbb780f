# Both networks are optional: without either, jobs of one node still run.
AC_DEFUN([SYMHEAP_TRANSPORTS], [
  SYMHEAP_FIND([UCX], [ucx], [ucx], [libucx-dev], [optional])
  SYMHEAP_FIND([LIBFABRIC], [libfabric], [libfabric], [libfabric-dev], [optional])
])
