core_libcore_la_SOURCES += \
	core/text/code.c \
	core/text/code.h \
	core/text/formula.c \
	core/text/formula.h \
	core/text/ini.c \
	core/text/ini.h \
	core/text/units.c \
	core/text/units.h \
	core/text/value.c \
	core/text/value.h \
	core/text/words.c \
	core/text/words.h
