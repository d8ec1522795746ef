/* A table in memory, for a caller of the library. */
#ifndef HT_TABLE_DATA_H
#define HT_TABLE_DATA_H

#include "exec/progress.h"
#include "table/columns.h"
#include "table/sorter.h"

/* Takes all the sorter's records as rows. `pages` are as for ht_columns_print, and `progress` is
 * only asked whether to go on. Free the result with ht_table_data_free. */
ht_table_data *ht_table_data_new(ht_sorter *sorter, const ht_columns *pages, const GPtrArray *names,
                                 ht_progress *progress, GError **error);

#endif
