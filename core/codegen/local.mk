core_libcore_la_SOURCES += \
	core/codegen/code.c \
	core/codegen/code.h \
	core/codegen/pass.c \
	core/codegen/pass.h \
	core/codegen/stage.c \
	core/codegen/stage.h \
	core/codegen/text.c \
	core/codegen/text.h

EMBEDDED += \
	kernels/prelude/borders.cl \
	kernels/prelude/checks.cl \
	kernels/prelude/dialect.cl \
	kernels/prelude/finish.cl \
	kernels/prelude/lanes.cl \
	kernels/prelude/maths.cl \
	kernels/prelude/pass.cl \
	kernels/prelude/stage.cl \
	kernels/prelude/storage.cl
