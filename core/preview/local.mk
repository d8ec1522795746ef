core_libcore_la_SOURCES += \
	core/preview/canvas.c \
	core/preview/canvas.h \
	core/preview/display.c \
	core/preview/display.h \
	core/preview/follow.c \
	core/preview/follow.h \
	core/preview/font.c \
	core/preview/font.h \
	core/preview/panel.c \
	core/preview/panel.h \
	core/preview/preview.c \
	core/preview/preview.h \
	core/preview/sheet.c \
	core/preview/sheet.h \
	core/preview/take.c \
	core/preview/take.h \
	core/preview/variant.c \
	core/preview/variant.h \
	core/preview/window.c \
	core/preview/window.h
