core_libcore_la_SOURCES += \
	core/table/columns.c \
	core/table/columns.h \
	core/table/csv.c \
	core/table/csv.h \
	core/table/data.c \
	core/table/data.h \
	core/table/file.c \
	core/table/file.h \
	core/table/outline.c \
	core/table/outline.h \
	core/table/record.h \
	core/table/shape.c \
	core/table/shape.h \
	core/table/sorter.c \
	core/table/sorter.h \
	core/table/sums.c \
	core/table/sums.h \
	core/table/survey.c \
	core/table/survey.h
