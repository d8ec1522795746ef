/* The preview command, which parses --region and calls ht_preview_file. */
#include "commands.h"
#include "signals.h"

static bool goes_on(void *user G_GNUC_UNUSED, double fraction G_GNUC_UNUSED,
                    int64_t pixels G_GNUC_UNUSED)
{
    return !signals_caught();
}

static bool parse_region(const char *text, ht_preview_options *what)
{
    int64_t *const fields[] = {&what->x, &what->y, &what->width, &what->height};
    g_auto(GStrv) numbers = g_strsplit(text, ",", -1);
    bool fine = g_strv_length(numbers) == G_N_ELEMENTS(fields);
    for (size_t i = 0; fine && i < G_N_ELEMENTS(fields); i++)
        fine = g_ascii_string_to_signed(g_strstrip(numbers[i]), 10, i < 2 ? INT64_MIN : 1,
                                        INT64_MAX, fields[i], NULL);
    return fine;
}

static int preview(session *self)
{
    const arguments *given = &self->arguments;
    ht_preview_options what = {.size = sizeof what, .sweep = given->sweep};
    if (given->region && !parse_region(given->region, &what))
        return complain(HT_REFUSED,
                        "--region %s: give the left, top, width and height in whole pixels, as in "
                        "1000,500,320,240",
                        given->region);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    int status = session_list_inputs(self, inputs);
    if (status)
        return status;
    what.more_inputs = (const char *const *)inputs->pdata + 1;
    what.include = (const char *const *)given->includes;
    ht_run_options options = {
        .size = sizeof options, .overwrite = given->overwrite, .progress = goes_on};
    return ht_preview_file(self->pipeline, inputs->pdata[0], given->output, &what, &options,
                           &self->error)
               ? 0
               : session_fail(self);
}

const command preview_command = {
    {"preview", "PIPELINE INPUT... -o SHEET.png", "Draw each step's result for one region",
     TAKES_PIPELINE | TAKES_OUTPUT | TAKES_PREVIEW | TAKES_LIST | TAKES_ENGINE},
    1,
    G_MAXUINT,
    preview};
