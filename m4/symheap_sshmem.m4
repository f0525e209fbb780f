# The back ends load these libraries at run time, so a prefix only says where to look first.
AC_DEFUN([SYMHEAP_SSHMEM], [
  SYMHEAP_FIND([VERBS], [verbs], [libibverbs], [libibverbs-dev], [optional])
  AC_DEFINE_UNQUOTED([SH_VERBS_LIBDIR], ["$symheap_rpath"], [Where to look first for libibverbs])

  AC_ARG_WITH([xpmem], [AS_HELP_STRING([--with-xpmem=PREFIX],
    [load libxpmem from PREFIX; --without-xpmem turns that back end off])])
  symheap_with_xpmem=1
  symheap_xpmem_libdir=
  AS_CASE(["$with_xpmem"], [""|yes], [], [no], [symheap_with_xpmem=0], [
    for symheap_dir in "$with_xpmem/lib64" "$with_xpmem"/lib/*-linux-gnu "$with_xpmem/lib"; do
      AS_IF([test -f "$symheap_dir/libxpmem.so.0"], [symheap_xpmem_libdir=$symheap_dir])
    done
    AS_IF([test -z "$symheap_xpmem_libdir"],
      [AC_MSG_ERROR([--with-xpmem=$with_xpmem: there is no lib/libxpmem.so.0 under that prefix])])])
  AC_DEFINE_UNQUOTED([SH_WITH_XPMEM], [$symheap_with_xpmem], [Whether the xpmem back end is on])
  AC_DEFINE_UNQUOTED([SH_XPMEM_LIBDIR], ["$symheap_xpmem_libdir"], [Where to look first for libxpmem])
  AS_IF([test $symheap_with_xpmem = 1],
    [SYMHEAP_SUMMARY([xpmem], [if found at run time $symheap_xpmem_libdir])],
    [SYMHEAP_SUMMARY([xpmem], [no])])
])
