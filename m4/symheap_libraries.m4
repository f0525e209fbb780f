# SYMHEAP_FIND_BY_SONAME(VARIABLE, name, soname, C-condition)
# For a library that pkg-config does not know: takes the system's NAME.h, or else the tarball's,
# if a program finds by the condition that the library suits those headers.
AC_DEFUN([SYMHEAP_FIND_BY_SONAME], [
  AC_MSG_CHECKING([for $3 and headers that suit it])
  symheap_saved_cppflags=$CPPFLAGS
  symheap_saved_libs=$LIBS
  symheap_bundled=`cd "$srcdir" && pwd`/bundled/$2
  symheap_dirs=`echo "$LD_LIBRARY_PATH" | tr : ' '
    PATH=$PATH:/sbin ldconfig -p 2>/dev/null | sed -n 's|.* => \(.*\)/$3$|\1|p'`
  for symheap_headers in system tarball; do
    for symheap_dir in "" /usr/lib/*/$2*/lib $symheap_dirs; do
      $1_CFLAGS=
      $1_LIBS=-l:$3
      AS_IF([test -n "$symheap_dir"], [
        test -f "$symheap_dir/$3" || continue
        $1_LIBS="-L$symheap_dir -Wl,-rpath,$symheap_dir -l:$3"
        AS_IF([test -f "$symheap_dir/../include/$2.h"], [$1_CFLAGS=-I$symheap_dir/../include])])
      AS_IF([test $symheap_headers = tarball], [
        test -d "$symheap_bundled" || break
        $1_CFLAGS=-I$symheap_bundled])
      CPPFLAGS="$symheap_saved_cppflags $$1_CFLAGS"
      LIBS="$$1_LIBS $symheap_saved_libs"
      AC_RUN_IFELSE([AC_LANG_PROGRAM([[#include <$2.h>]], [[return !($4);]])], [have_$2=yes], [], [:])
      AS_IF([test "$have_$2" = yes], [symheap_found="$3, with the $symheap_headers's headers"; break 2])
    done
  done
  CPPFLAGS=$symheap_saved_cppflags
  LIBS=$symheap_saved_libs
  AC_MSG_RESULT([$have_$2])
])

# SYMHEAP_FIND(VARIABLE, option, pkg-config-module, Debian-package, required|optional,
#              [soname, C-condition])
# Adds --with-OPTION[=PREFIX]; sets VARIABLE_CFLAGS, VARIABLE_LIBS, have_OPTION (yes or no), the
# HAVE_VARIABLE define and conditional, and a line of the summary.
AC_DEFUN([SYMHEAP_FIND], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=PREFIX], [use $2 from PREFIX ($5)])])
  have_$2=no
  symheap_saved_path=$PKG_CONFIG_PATH
  symheap_rpath=
  AS_CASE(["$with_$2"], [""|yes|no], [], [
    for symheap_dir in "$with_$2/lib64" "$with_$2"/lib/*-linux-gnu "$with_$2/lib"; do
      AS_IF([test -f "$symheap_dir/pkgconfig/$3.pc"], [symheap_rpath=$symheap_dir])
    done
    AS_IF([test -z "$symheap_rpath"],
      [AC_MSG_ERROR([--with-$2=$with_$2: there is no lib/pkgconfig/$3.pc under that prefix])])
    export PKG_CONFIG_PATH="$symheap_rpath/pkgconfig:$PKG_CONFIG_PATH"])
  AS_IF([test "x$with_$2" != xno], [PKG_CHECK_MODULES([$1], [$3], [have_$2=yes], [:])])
  symheap_found=`$PKG_CONFIG --modversion $3 2>/dev/null || echo yes`
  m4_ifval([$6], [AS_CASE(["$have_$2,$with_$2"], [no,|no,yes],
    [SYMHEAP_FIND_BY_SONAME([$1], [$2], [$6], [$7])])])
  AS_IF([test "$have_$2" = yes], [
    # Warnings in other projects' headers are not ours to fix.
    $1_CFLAGS=`echo " $$1_CFLAGS" | sed 's| -I/usr/include | |g; s/ -I/ -isystem /g'`
    AS_IF([test -n "$symheap_rpath"], [$1_LIBS="$$1_LIBS -Wl,-rpath,$symheap_rpath"])
    AC_DEFINE([HAVE_$1], [1], [Whether $2 was found])
    SYMHEAP_SUMMARY([$2], [$symheap_found $symheap_rpath])
  ], [test $5 = required || test "x${with_$2:-no}" != xno], [
    AC_MSG_ERROR([$2 was not found; install it (Debian: $4) or give --with-$2=PREFIX])
  ], [
    SYMHEAP_SUMMARY([$2], [no (Debian: $4)])
  ])
  PKG_CONFIG_PATH=$symheap_saved_path
  AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])
])

AC_DEFUN([SYMHEAP_REQUIRED_LIBRARIES], [
  dnl PMIx keeps its soname and its old functions, but newer headers call newer ones.
  SYMHEAP_FIND([PMIX], [pmix], [pmix], [libpmix-dev], [required], [libpmix.so.2],
    [atoi(strpbrk(PMIx_Get_version(), "0123456789")) >= PMIX_VERSION_MAJOR])
  symheap_saved_libs=$LIBS
  LIBS="$PMIX_LIBS $LIBS"
  AC_CHECK_FUNC([PMIx_Info_list_start], [],
    [AC_MSG_ERROR([this PMIx lacks PMIx_Info_list_start; install PMIx 4.2 or later and give --with-pmix=PREFIX])])
  LIBS=$symheap_saved_libs
  SYMHEAP_FIND([HWLOC], [hwloc], [hwloc], [libhwloc-dev], [required], [libhwloc.so.15],
    [hwloc_get_api_version() >> 16 == HWLOC_API_VERSION >> 16])
  SYMHEAP_FIND([CMOCKA], [cmocka], [cmocka], [libcmocka-dev], [optional])
  AC_SEARCH_LIBS([dlopen], [dl])
  AC_SEARCH_LIBS([shm_open], [rt])
])

# SYMHEAP_SUMMARY(label, text) adds a line to what configure prints last.
AC_DEFUN([SYMHEAP_SUMMARY], [
  symheap_summary_text="$2"
  symheap_summary="$symheap_summary
`printf '  %-12s %s' '$1' "$symheap_summary_text"`"
])

AC_DEFUN([SYMHEAP_PRINT_SUMMARY], [
  printf '\n%s will install under %s, with:%s\n' "$PACKAGE_STRING" "$prefix" "$symheap_summary"
])
