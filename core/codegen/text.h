/* Writes #define lines that hold only within a scope. All passes of a program use the same macro
 * names, such as `scalar`, so each must undefine its own before the next begins. */
#ifndef HT_CODEGEN_TEXT_H
#define HT_CODEGEN_TEXT_H

#include <glib.h>
#include <stdint.h>

typedef struct ht_scope {
    GString *text;
    GString *undo;
} ht_scope;

ht_scope ht_scope_open(GString *text);
void ht_scope_close(ht_scope *scope);

/* `macro` is a name, perhaps with parameters. */
void ht_define_text(ht_scope *scope, const char *macro, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void ht_define_number(ht_scope *scope, const char *name, int64_t value);

/* Makes the scope undefine a macro that other text, such as a filter's source, defines. */
void ht_scope_adopt(ht_scope *scope, const char *name, size_t length);

#endif
