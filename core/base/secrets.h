/* Keeps the credentials that a URL may hold out of all that halotile shows or stores. Errors and
 * log messages pass through here by themselves: see base/error.h. */
#ifndef HT_BASE_SECRETS_H
#define HT_BASE_SECRETS_H

/* Returns a copy of `text`, for the caller to free, in which no URL has a user, a password, a query
 * or a fragment. So "https://me:pw@host/a.tif?sig=1: not found" becomes "https://host/a.tif: not
 * found". The text may be a path, a message, a pipeline or JSON, and stays valid as that. */
char *ht_without_secrets(const char *text);

#endif
