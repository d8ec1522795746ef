/* Each definition also appends an #undef to the scope's `undo`, which is written out when the scope
 * closes. */
#include "codegen/text.h"

#include <inttypes.h>
#include <string.h>

ht_scope ht_scope_open(GString *text)
{
    return (ht_scope){text, g_string_new("")};
}

void ht_scope_close(ht_scope *scope)
{
    g_string_append(scope->text, scope->undo->str);
    g_string_free(scope->undo, TRUE);
}

void ht_scope_adopt(ht_scope *scope, const char *name, size_t length)
{
    g_string_append(scope->undo, "#undef ");
    g_string_append_len(scope->undo, name, (gssize)length);
    g_string_append_c(scope->undo, '\n');
}

void ht_define_text(ht_scope *scope, const char *macro, const char *format, ...)
{
    g_string_append_printf(scope->text, "#define %s ", macro);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(scope->text, format, arguments);
    va_end(arguments);
    g_string_append_c(scope->text, '\n');
    ht_scope_adopt(scope, macro, strcspn(macro, "("));
}

void ht_define_number(ht_scope *scope, const char *name, int64_t value)
{
    ht_define_text(scope, name, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value);
}
