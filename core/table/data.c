/* The rows are printed as for a file and read back, so that only columns.c knows how a row is made.
 * Numbers are printed with enough digits for that to be exact. */
#include "table/data.h"

#include <math.h>

enum { CHUNK_BYTES = 64 << 10 };

typedef union cell {
    int64_t integer;
    double number;
    const char *text;
} cell;

typedef struct column {
    ht_column public; /* first, since the caller's list points to it */
    ht_cell_kind kind;
    GArray *cells;
} column;

typedef struct table {
    ht_table_data public; /* first, since that is what the caller hands back */
    GPtrArray *columns;
    GStringChunk *texts;
} table;

static void free_column(void *data)
{
    if (data)
        g_array_unref(((column *)data)->cells);
    g_free(data);
}

void ht_table_data_free(ht_table_data *data)
{
    table *self = (table *)data;
    if (!self)
        return;
    g_ptr_array_unref(self->columns);
    g_string_chunk_free(self->texts);
    g_free(self);
}

static table *table_new(const ht_columns *layout, const GPtrArray *names)
{
    table *self = g_new(table, 1);
    *self = (table){.columns = g_ptr_array_new_with_free_func(free_column),
                    .texts = g_string_chunk_new(CHUNK_BYTES)};
    for (guint i = 0; i < names->len; i++) {
        /* Room for one cell gives even an empty column an array. */
        const ht_cell_kind kind = ht_columns_kind(layout, (int)i);
        const guint bytes = kind == HT_CELL_TEXT ? sizeof(char *) : sizeof(cell);
        const column one = {{.name = g_string_chunk_insert(self->texts, names->pdata[i])},
                            kind,
                            g_array_sized_new(FALSE, FALSE, bytes, 1)};
        g_ptr_array_add(self->columns, g_memdup2(&one, sizeof one));
    }
    return self;
}

static cell read_cell(table *self, ht_cell_kind kind, const char *text)
{
    if (kind == HT_CELL_TEXT)
        return (cell){.text = g_string_chunk_insert_const(self->texts, text)};
    if (kind == HT_CELL_INTEGER)
        return (cell){.integer = g_ascii_strtoll(text, NULL, 10)};
    return (cell){.number = *text ? g_ascii_strtod(text, NULL) : NAN};
}

/* No cell of a row is quoted. This cuts `lines` into its cells. */
static void add_rows(table *self, char *lines)
{
    for (; *lines; self->public.rows++)
        for (guint i = 0; i < self->columns->len; i++) {
            column *one = self->columns->pdata[i];
            const cell value = read_cell(self, one->kind, strsep(&lines, ",\n"));
            g_array_append_val(one->cells, value);
        }
}

static ht_table_data *publish(table *self)
{
    for (guint i = 0; i < self->columns->len; i++) {
        column *one = self->columns->pdata[i];
        const void *cells = one->cells->data;
        one->public.integers = one->kind == HT_CELL_INTEGER ? cells : NULL;
        one->public.numbers = one->kind == HT_CELL_NUMBER ? cells : NULL;
        one->public.texts = one->kind == HT_CELL_TEXT ? cells : NULL;
    }
    g_ptr_array_add(self->columns, NULL);
    self->public.columns = (const ht_column *const *)self->columns->pdata;
    return &self->public;
}

ht_table_data *ht_table_data_new(ht_sorter *sorter, const ht_columns *pages, const GPtrArray *names,
                                 ht_progress *progress, GError **error)
{
    if (!ht_sorter_finish(sorter, error))
        return NULL;
    table *self = table_new(pages, names);
    g_autoptr(GByteArray) records = g_byte_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    while (ht_progress_add(progress, 0, error) &&
           ht_sorter_take(sorter, records, CHUNK_BYTES, error)) {
        if (!records->len)
            return publish(self);
        ht_columns_print(pages, records, g_string_truncate(text, 0));
        add_rows(self, text->str);
    }
    ht_table_data_free(&self->public);
    return NULL;
}
