PLUGIN_LDFLAGS = -module -avoid-version -shared -Wl,--no-undefined

# What several families build on. Each links its own copy.
noinst_LTLIBRARIES += plugins/libcommon.la
plugins_libcommon_la_LIBADD = -lm
# The loops of whole-image filters have lengths that GCC would not vectorise at -O2 alone.
plugins_libcommon_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize -fno-math-errno
plugins_libcommon_la_SOURCES = plugins/common/changes.h plugins/common/classes.h
plugins_libcommon_la_SOURCES += plugins/common/envelope.c plugins/common/envelope.h
plugins_libcommon_la_SOURCES += plugins/common/gaussian.c plugins/common/gaussian.h
EMBEDDED += kernels/common/separable.cl
plugins_libcommon_la_SOURCES += plugins/common/label.c plugins/common/label.h
plugins_libcommon_la_SOURCES += plugins/common/nearest.c plugins/common/nearest.h
plugins_libcommon_la_SOURCES += plugins/common/number.c plugins/common/number.h
plugins_libcommon_la_SOURCES += plugins/common/parts.c plugins/common/parts.h
plugins_libcommon_la_SOURCES += plugins/common/rims.c plugins/common/rims.h
plugins_libcommon_la_SOURCES += plugins/common/scope.h
plugins_libcommon_la_SOURCES += plugins/common/shrink.c plugins/common/shrink.h
EMBEDDED += kernels/common/shrink.cl
plugins_libcommon_la_SOURCES += plugins/common/span.c plugins/common/span.h
plugins_libcommon_la_SOURCES += plugins/common/straight.c plugins/common/straight.h
EMBEDDED += kernels/common/straight.cl
plugins_libcommon_la_SOURCES += plugins/common/voxels.c plugins/common/voxels.h
EMBEDDED += kernels/common/voxels.cl
plugins_libcommon_la_SOURCES += plugins/common/window.c plugins/common/window.h

include plugins/colour/local.mk
include plugins/detail/local.mk
include plugins/flood/local.mk
include plugins/flow/local.mk
include plugins/geometry/local.mk
include plugins/morphology/local.mk
include plugins/objects/local.mk
include plugins/rank/local.mk
include plugins/smooth/local.mk
include plugins/stack/local.mk
include plugins/terrain/local.mk
include plugins/tone/local.mk
