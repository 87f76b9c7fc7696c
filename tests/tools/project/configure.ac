AC_INIT([project], [1])
AC_PROG_CC
AC_CHECK_FUNCS([strndup no_such_function])
AC_CHECK_LIB([m], [cbrt])
AC_CHECK_SIZEOF([long])
AC_C_BIGENDIAN
AC_CONFIG_FILES([found.mk])
AC_OUTPUT
