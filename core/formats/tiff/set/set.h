/* The members of an OME-TIFF set. Their directories are read once, and their pages then make up
 * stacks as those of one file do. A member's file is open only while it is in use, so whatever
 * reads from a page must first hold it. */
#ifndef HT_FORMATS_TIFF_SET_SET_H
#define HT_FORMATS_TIFF_SET_SET_H

#include "formats/tiff/container/page.h"

typedef struct ht_tiff_set ht_tiff_set;

/* `text` is the set's XML. */
ht_tiff_set *ht_tiff_set_new(const char *text);
void ht_tiff_set_free(ht_tiff_set *set);

/* Adds a file, and returns all its pages, which belong to the set. An error names the file. */
GArray *ht_tiff_set_add(ht_tiff_set *set, const char *path, GError **error);

int64_t ht_tiff_set_count(const ht_tiff_set *set);

/* As in ht_format. */
void ht_tiff_set_identify(ht_tiff_set *set, GArray *key);
bool ht_tiff_set_unchanged(ht_tiff_set *set, GError **error);

/* ---- These take any page. `own` is the reader's file, where a page lies if it is in no set. ----
 */

/* Returns the page's file, which stays open until the page is released. An error names the file.
 * Both are safe on several threads at once. */
ht_tiff_file *ht_tiff_page_hold(const ht_tiff_file *own, const ht_tiff_page *page, GError **error);
void ht_tiff_page_release(const ht_tiff_page *page);

/* Releases a page, and makes the memory that belongs to its file last as long as the set. This and
 * the next are only for the thread that opens the reader. */
void ht_tiff_page_release_loaded(const ht_tiff_page *page, ht_tiff_file *file);

/* As ht_tiff_directory_load, for a tag of the page. */
bool ht_tiff_page_load(ht_tiff_file *own, const ht_tiff_page *page, int tag, ht_tiff_tag *loaded,
                       GError **error);

/* Returns the path of the page's member, or NULL if it is in no set. */
const char *ht_tiff_page_path(const ht_tiff_page *page);

/* Puts that path, if there is one, in front of the error. It returns false. */
bool ht_tiff_page_blame(const ht_tiff_page *page, GError **error);

#endif
