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

static void begin_define(ht_scope *scope, const char *macro)
{
    g_string_append(scope->text, "#define ");
    g_string_append(scope->text, macro);
    g_string_append_c(scope->text, ' ');
    ht_scope_adopt(scope, macro, strcspn(macro, "("));
}

void ht_define_text(ht_scope *scope, const char *macro, const char *format, ...)
{
    begin_define(scope, macro);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(scope->text, format, arguments);
    va_end(arguments);
    g_string_append_c(scope->text, '\n');
}

void ht_define_number(ht_scope *scope, const char *name, int64_t value)
{
    char digits[32];
    g_snprintf(digits, sizeof digits, value < 0 ? "(%" PRId64 ")\n" : "%" PRId64 "\n", value);
    begin_define(scope, name);
    g_string_append(scope->text, digits);
}
