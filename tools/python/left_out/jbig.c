/* Takes the place of JBIG-KIT in a wheel. Debian's libtiff links to that library, whose licence,
 * the GPL, would extend to all that is shipped with it. With this one, libtiff reports that it
 * cannot decode JBIG. halotile never encodes it. The arguments are ignored, so they are not
 * declared. */
#include <stddef.h>

enum { NOT_IMPLEMENTED = 7 << 4 };

int jbg_dec_in(void)
{
    return NOT_IMPLEMENTED;
}

const char *jbg_strerror(void)
{
    return "halotile's wheel has no JBIG decoder; install halotile from its source";
}

int jbg_newlen(void)
{
    return NOT_IMPLEMENTED;
}

unsigned char *jbg_dec_getimage(void)
{
    return NULL;
}

unsigned long jbg_dec_getsize(void)
{
    return 0;
}

void jbg_dec_init(void)
{
}
void jbg_dec_free(void)
{
}
void jbg_enc_init(void)
{
}
void jbg_enc_out(void)
{
}
void jbg_enc_free(void)
{
}
