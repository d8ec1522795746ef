/* An ELF object is whole if every segment that its headers list, and its table of sections, lie
 * within the file. */
#include "base/elf.h"

#include <link.h>
#include <string.h>

static bool holds(GBytes *file, uint64_t offset, uint64_t bytes)
{
    uint64_t size = g_bytes_get_size(file);
    return offset <= size && bytes <= size - offset;
}

/* Copies entry `index` of a table that starts at `offset`. */
static bool read_entry(GBytes *file, uint64_t offset, size_t index, void *into, size_t bytes)
{
    if (!holds(file, offset, (index + 1) * bytes))
        return false;
    memcpy(into, (const char *)g_bytes_get_data(file, NULL) + offset + index * bytes, bytes);
    return true;
}

bool ht_elf_is_whole(GBytes *file)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    ElfW(Shdr) names;
    if (!read_entry(file, 0, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (!read_entry(file, header.e_phoff, i, &segment, sizeof segment) ||
            !holds(file, segment.p_offset, segment.p_filesz))
            return false;
    /* The table of sections comes last in the file. A copy that set the length first and was then
     * interrupted leaves zeros there. */
    return !header.e_shnum ||
           (read_entry(file, header.e_shoff, header.e_shstrndx, &names, sizeof names) &&
            names.sh_type == SHT_STRTAB);
}

/* The loader ignores DT_DEBUG in a shared object. */
void ht_elf_drop_libraries(char *data, size_t size, const char *prefix)
{
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    ElfW(Ehdr) header = {0};
    ElfW(Shdr) entries = {0}, names;
    ElfW(Dyn) entry;
    read_entry(file, 0, 0, &header, sizeof header);
    for (size_t i = 0; i < header.e_shnum && entries.sh_type != SHT_DYNAMIC; i++)
        read_entry(file, header.e_shoff, i, &entries, sizeof entries);
    if (entries.sh_type != SHT_DYNAMIC ||
        !read_entry(file, header.e_shoff, entries.sh_link, &names, sizeof names))
        return;
    for (size_t i = 0;
         read_entry(file, entries.sh_offset, i, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         i++) {
        const uint64_t name = names.sh_offset + entry.d_un.d_val;
        if (entry.d_tag == DT_NEEDED && holds(file, name, strlen(prefix)) &&
            strncmp(data + name, prefix, strlen(prefix)) == 0)
            memcpy(data + entries.sh_offset + i * sizeof entry, &(ElfW(Dyn)){.d_tag = DT_DEBUG},
                   sizeof entry);
    }
}
