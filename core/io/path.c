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
