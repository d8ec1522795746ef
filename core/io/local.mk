core_libcore_la_SOURCES += \
	core/io/atomic_file.c \
	core/io/atomic_file.h \
	core/io/bytes.c \
	core/io/bytes.h \
	core/io/comm.c \
	core/io/comm.h \
	core/io/identity.c \
	core/io/identity.h \
	core/io/installed.c \
	core/io/installed.h \
	core/io/meter.c \
	core/io/meter.h \
	core/io/path.c \
	core/io/path.h \
	core/io/preallocation.c \
	core/io/preallocation.h \
	core/io/replace.c \
	core/io/replace.h \
	core/io/shared.c \
	core/io/shared.h \
	core/io/temp_file.c \
	core/io/temp_file.h \
	core/io/trace.c \
	core/io/trace.h \
	core/io/unflushed.c \
	core/io/unflushed.h
