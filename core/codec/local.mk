core_libcore_la_SOURCES += \
	core/codec/blosc.c \
	core/codec/blosc.h \
	core/codec/codec.c \
	core/codec/codec.h \
	core/codec/compress.c \
	core/codec/compress.h \
	core/codec/decompress.c \
	core/codec/decompress.h \
	core/codec/deflate.c \
	core/codec/deflate.h \
	core/codec/huffman.c \
	core/codec/huffman.h \
	core/codec/jpeg2000.c \
	core/codec/jpeg2000.h \
	core/codec/lerc.c \
	core/codec/lerc.h \
	core/codec/libtiff_encoder.c \
	core/codec/libtiff_encoder.h \
	core/codec/loops.h \
	core/codec/lzw.c \
	core/codec/lzw.h \
	core/codec/packing.c \
	core/codec/packing.h \
	core/codec/predictor.c \
	core/codec/predictor.h \
	core/codec/samples.c \
	core/codec/samples.h
