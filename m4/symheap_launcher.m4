AC_DEFUN([SYMHEAP_LAUNCHER], [
  dnl Before glibc 2.34, openpty was in libutil. Only oshrun needs it.
  symheap_saved_libs=$LIBS
  LIBS=
  AC_SEARCH_LIBS([openpty], [util])
  AC_SUBST([OPENPTY_LIBS], [$LIBS])
  LIBS=$symheap_saved_libs
])
