# Without libdw the tools name a call site as a file and an offset, for addr2line.
AC_DEFUN([SYMHEAP_TOOLS], [
  SYMHEAP_FIND([LIBDW], [libdw], [libdw], [libdw-dev], [optional])
])
