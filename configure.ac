AC_INIT([halotile], [0.1.0])

# Autoconf clears away core dumps with `rm -f core ...`, which fails on our folder of that name.
rm() {
  if test "$[1] $[2]" = "-f core"; then shift 2; set -- -f "$[@]"; fi
  command rm "$[@]"
}

AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([core/include/halotile/halotile.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([disable-static dlopen])

AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([CORE],
    [OpenCL inih libtiff-4 >= 4.5 Lerc >= 4 libdeflate libisal libzstd zlib liblzma libxml-2.0 libpng lcms2])
PKG_CHECK_MODULES([OPENCL], [OpenCL])
PKG_CHECK_MODULES([LCMS], [lcms2])
PKG_CHECK_MODULES([PROJ], [proj >= 6.2])
# Debian's libgeotiff has no file for pkg-config, and keeps its headers in a folder of their own.
PKG_CHECK_MODULES([GEOTIFF], [libgeotiff], [],
  [AC_CHECK_LIB([geotiff], [GTIFAttachPROJContext],
     [GEOTIFF_CFLAGS="-isystem /usr/include/geotiff -isystem /usr/include/libgeotiff"
      GEOTIFF_LIBS=-lgeotiff],
     [AC_MSG_ERROR([libgeotiff was not found; install libgeotiff-dev, or set GEOTIFF_CFLAGS and GEOTIFF_LIBS])])])

# HT_OPTIONAL(NAME, VARIABLE, PKG-CONFIG MODULE, DEBIAN PACKAGE, WHAT IT READS)
AC_DEFUN([HT_OPTIONAL],
  [AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [read $5 (default: if it is found)])],
     [], [with_$1=check])
   have_$1=no
   AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES([$2], [$3], [have_$1=yes], [:])])
   AS_IF([test "$with_$1 $have_$1" = "yes no"],
     [AC_MSG_ERROR([$1 was not found; install $4, or set $2_CFLAGS and $2_LIBS])])
   AM_CONDITIONAL([HAVE_$2], [test "$have_$1" = yes])])
HT_OPTIONAL([gdal], [GDAL], [gdal >= 3.4], [libgdal-dev], [side files, other GIS formats and URLs])
HT_OPTIONAL([openjpeg], [OPENJPEG], [libopenjp2], [libopenjp2-7-dev], [JPEG 2000 slides])
HT_OPTIONAL([blosc], [BLOSC], [blosc], [libblosc-dev], [Zarr that Blosc has compressed])

# Fourier transforms come from two libraries that are each one header. Debian 12 has pocketfft's only
# among those of gemmi.
AC_ARG_VAR([POCKETFFT_CFLAGS], [flags that find pocketfft_hdronly.h])
AC_LANG_PUSH([C++])
: "${POCKETFFT_CFLAGS=-idirafter /usr/include/gemmi/third_party}"
given_cppflags=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $POCKETFFT_CFLAGS"
AC_CHECK_HEADER([pocketfft_hdronly.h], [AC_DEFINE([HAVE_POCKETFFT])],
  [AC_MSG_WARN([without pocketfft, `register` is refused and large kernels are slow on a CPU; install libpocketfft-dev or gemmi-dev])], [ ])
CPPFLAGS=$given_cppflags
AC_LANG_POP
AM_CONDITIONAL([HAVE_POCKETFFT], [test "$ac_cv_header_pocketfft_hdronly_h" = yes])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AC_CHECK_HEADER([vkFFT.h], [AC_DEFINE([HAVE_VKFFT])],
  [AC_MSG_WARN([without VkFFT, large kernels are slow on a GPU; install libvkfft-dev])],
  [[#define VKFFT_BACKEND 3]])
AM_CONDITIONAL([HAVE_VKFFT], [test "$ac_cv_header_vkFFT_h" = yes])

AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi], [build halotile-mpi (default: if MPI is found)])],
  [], [with_mpi=check])
have_mpi=no
AS_IF([test "$with_mpi" != no],
  [for mpi_module in mpi-c ompi-c mpich impi; do
     PKG_CHECK_EXISTS([$mpi_module], [break])
   done
   PKG_CHECK_MODULES([MPI], [$mpi_module], [have_mpi=yes], [:])])
AS_IF([test "$with_mpi $have_mpi" = "yes no"],
  [AC_MSG_ERROR([MPI was not found; install libopenmpi-dev, or set MPI_CFLAGS and MPI_LIBS])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [stop at compiler warnings])],
  [AS_IF([test "$enableval" = yes], [WERROR=-Werror])])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
