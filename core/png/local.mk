core_libcore_la_SOURCES += \
	core/png/encoder.c \
	core/png/encoder.h \
	core/png/form.c \
	core/png/form.h \
	core/png/provenance.c \
	core/png/provenance.h \
	core/png/writer.c \
	core/png/writer.h
