/* A table's CSV file, which gets its name only when it is whole. Every error names the file. */
#ifndef HT_TABLE_FILE_H
#define HT_TABLE_FILE_H

#include "exec/progress.h"
#include "table/columns.h"
#include "table/sorter.h"

typedef struct ht_table_file ht_table_file;

/* Fails if `path` exists, unless `overwrite` is set. */
ht_table_file *ht_table_file_open(const char *path, bool overwrite, GError **error);
/* Discards the file unless it was published. */
void ht_table_file_free(ht_table_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_table_file, ht_table_file_free)

/* Writes the text after what is there, and empties it. */
bool ht_table_file_append(ht_table_file *file, GString *text, GError **error);

/* Writes all the sorter's records as rows. `progress` is only asked whether to go on. */
bool ht_table_file_add_rows(ht_table_file *file, ht_sorter *sorter, const ht_columns *pages,
                            int threads, ht_progress *progress, GError **error);

/* As in atomic_file.h. `stamp` is NULL, or a few lines by which a later run knows the table. */
bool ht_table_file_settle(ht_table_file *file, const char *stamp, bool sync, GError **error);
bool ht_table_file_publish(ht_table_file *file, bool sync, GError **error);

/* The stamp of the table at `path`, for the caller to free, or NULL. It sets *whole to whether the
 * table is as long as it was written. */
char *ht_table_file_stamp(const char *path, bool *whole);

/* Deletes a table and its stamp. */
void ht_table_file_remove(const char *path);

#endif
