core_libcore_la_SOURCES += \
	core/tiff/metadata.c \
	core/tiff/metadata.h \
	core/tiff/reader.h \
	core/tiff/writer.h

include core/tiff/write.mk
