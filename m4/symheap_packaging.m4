AC_DEFUN([SYMHEAP_PACKAGING], [
  AC_ARG_WITH([modulefiles],
    [AS_HELP_STRING([--with-modulefiles=DIR],
      [where the environment module goes @<:@DATADIR/modulefiles@:>@])])
  AS_CASE(["$with_modulefiles"],
    [""|yes], [modulefilesdir='${datadir}/modulefiles'],
    [/*], [modulefilesdir=$with_modulefiles],
    [AC_MSG_ERROR([--with-modulefiles needs an absolute path])])
  AC_SUBST([modulefilesdir])
  SYMHEAP_SUMMARY([libshmem], [shared: $enable_shared, static: $enable_static])
])
