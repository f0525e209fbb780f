# The Fortran entry points are written in C, so a compiler is needed only to name it in oshfort.
AC_DEFUN([SYMHEAP_FORTRAN], [
  AC_ARG_VAR([FC], [the Fortran compiler that oshfort runs])
  AC_CHECK_TOOLS([FC], [gfortran flang-new flang])
  SYMHEAP_SUMMARY([oshfort], [${FC:-no compiler yet; it will run gfortran (Debian: gfortran)}])
  : "${FC:=gfortran}"
])
