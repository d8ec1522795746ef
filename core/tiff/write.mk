core_libcore_la_SOURCES += \
	core/tiff/write_codec.c \
	core/tiff/write_codec.h \
	core/tiff/write_directory.c \
	core/tiff/write_directory.h \
	core/tiff/write_format.c \
	core/tiff/write_format.h \
	core/tiff/write_layout.c \
	core/tiff/write_layout.h \
	core/tiff/write_metadata.c \
	core/tiff/write_metadata.h \
	core/tiff/write_pages.c \
	core/tiff/write_pages.h \
	core/tiff/write_rows.c \
	core/tiff/write_rows.h \
	core/tiff/write_shrink.c \
	core/tiff/write_shrink.h \
	core/tiff/write_sink.c \
	core/tiff/write_sink.h \
	core/tiff/write_store.c \
	core/tiff/write_store.h \
	core/tiff/writer.c
