core_libcore_la_SOURCES += \
	core/apps/preview/canvas.c \
	core/apps/preview/canvas.h \
	core/apps/preview/display.c \
	core/apps/preview/display.h \
	core/apps/preview/follow.c \
	core/apps/preview/follow.h \
	core/apps/preview/font.c \
	core/apps/preview/font.h \
	core/apps/preview/panel.c \
	core/apps/preview/panel.h \
	core/apps/preview/preview.c \
	core/apps/preview/preview.h \
	core/apps/preview/sheet.c \
	core/apps/preview/sheet.h \
	core/apps/preview/take.c \
	core/apps/preview/take.h \
	core/apps/preview/variant.c \
	core/apps/preview/variant.h \
	core/apps/tester/compare.c \
	core/apps/tester/compare.h \
	core/apps/tester/rules.c \
	core/apps/tester/rules.h \
	core/apps/tester/tester.c \
	core/apps/tester/tester.h \
	core/apps/tester/trial.c \
	core/apps/tester/trial.h \
	core/apps/tester/watch.c \
	core/apps/tester/watch.h \
	core/apps/tune/tune.c \
	core/apps/tune/tune.h \
	core/apps/tune/workload.c \
	core/apps/tune/workload.h

EMBEDDED += config/tuning.ini
