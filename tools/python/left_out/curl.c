/* Takes the place of libcurl in a wheel. PROJ links to it to download grids, which halotile turns
 * off, and it would bring two dozen libraries for TLS, Kerberos and LDAP. With this one, every
 * transfer fails to start. The arguments are ignored, so they are not declared. */
#include <stddef.h>

enum { FAILED_INIT = 2 };

void *curl_easy_init(void)
{
    return NULL;
}

int curl_easy_setopt(void)
{
    return FAILED_INIT;
}

int curl_easy_perform(void)
{
    return FAILED_INIT;
}

int curl_easy_getinfo(void)
{
    return FAILED_INIT;
}

void curl_easy_cleanup(void)
{
}
