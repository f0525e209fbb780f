# Warning flags, and the switches that CI builds with.
AC_DEFUN([SYMHEAP_COMPILER], [
  WARNING_CFLAGS="-Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wshadow"
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
  AC_SUBST([WARNING_CFLAGS])

  AC_ARG_ENABLE([sanitizer],
    [AS_HELP_STRING([--enable-sanitizer=LIST], [build with -fsanitize=LIST])])
  AS_CASE(["$enable_sanitizer"],
    [""|no], [SANITIZER_CFLAGS=],
    [yes], [AC_MSG_ERROR([--enable-sanitizer needs a list, such as address,undefined or thread])],
    [SANITIZER_CFLAGS="-fsanitize=$enable_sanitizer -fno-sanitize-recover=all"])
  AC_SUBST([SANITIZER_CFLAGS])
])
