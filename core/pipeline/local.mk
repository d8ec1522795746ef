core_libcore_la_SOURCES += \
	core/pipeline/check.c \
	core/pipeline/file_keys.c \
	core/pipeline/file_keys.h \
	core/pipeline/globs.c \
	core/pipeline/globs.h \
	core/pipeline/input_name.c \
	core/pipeline/input_name.h \
	core/pipeline/label_keys.c \
	core/pipeline/label_keys.h \
	core/pipeline/order.c \
	core/pipeline/order.h \
	core/pipeline/pattern.c \
	core/pipeline/pattern.h \
	core/pipeline/recipe.c \
	core/pipeline/recipe.h \
	core/pipeline/record.c \
	core/pipeline/script.c \
	core/pipeline/script.h \
	core/pipeline/wildcard.c \
	core/pipeline/wildcard.h
