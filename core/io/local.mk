core_libcore_la_SOURCES += \
	core/io/comm.c \
	core/io/comm.h \
	core/io/path.c \
	core/io/path.h \
	core/io/replace.c \
	core/io/replace.h \
	core/io/shared.h \
	core/io/tempfile.c \
	core/io/tempfile.h \
	core/io/unflushed.c \
	core/io/unflushed.h
