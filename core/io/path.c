/* Takes names apart as text, without looking at the disk. A dot that starts a name, as in .profile,
 * starts no extension. */
#include "io/path.h"

#include <glib.h>
#include <string.h>

const char *ht_path_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return name + strlen(name);
    const size_t ome = strlen(".ome");
    return (size_t)(dot - name) > ome && !g_ascii_strncasecmp(dot - ome, ".ome", ome) ? dot - ome
                                                                                      : dot;
}

bool ht_path_is_ome(const char *path)
{
    return g_ascii_strncasecmp(ht_path_extension(path), ".ome.", strlen(".ome.")) == 0;
}
