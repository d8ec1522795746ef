core_libcore_la_SOURCES += \
	core/tiff/classify.c \
	core/tiff/classify.h \
	core/tiff/codec.c \
	core/tiff/codec.h \
	core/tiff/decoder.c \
	core/tiff/decoder.h \
	core/tiff/file.c \
	core/tiff/file.h \
	core/tiff/image.c \
	core/tiff/image.h \
	core/tiff/lerc.c \
	core/tiff/lerc.h \
	core/tiff/library.c \
	core/tiff/library.h \
	core/tiff/lzw.c \
	core/tiff/lzw.h \
	core/tiff/meaning.c \
	core/tiff/meaning.h \
	core/tiff/metadata.c \
	core/tiff/metadata.h \
	core/tiff/ome.c \
	core/tiff/page.c \
	core/tiff/page.h \
	core/tiff/reader.c \
	core/tiff/reader.h \
	core/tiff/report.c \
	core/tiff/samples.c \
	core/tiff/samples.h \
	core/tiff/series.c \
	core/tiff/series.h \
	core/tiff/source.c \
	core/tiff/source.h \
	core/tiff/stack.c \
	core/tiff/stack.h \
	core/tiff/stream.c \
	core/tiff/stream.h \
	core/tiff/writer.h

core_libcore_la_LIBADD += -lLerc

include core/tiff/write.mk
