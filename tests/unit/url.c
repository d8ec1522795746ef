/* The names of remote files, and the credentials that are dropped from texts. */
#include "io/url.h"

#include <glib.h>

#include "base/secrets.h"

static void check(char *made, const char *expected)
{
    g_assert_cmpstr(made, ==, expected);
    g_free(made);
}

static void test_secrets(void)
{
    static const char *const cases[][2] = {
        {"https://me:pw@h/a.tif?sig=1: tile 3: gone", "https://h/a.tif: tile 3: gone"},
        {"http://h/a?x=1, http://t@h/b#y (s3://k:s@b/c)", "http://h/a, http://h/b (s3://b/c)"},
        {"https://me:s/s?@h/a.tif or http://me:p@w@h", "https://h/a.tif or http://h"},
        {"https://h/my file.tif?sig=1: bad", "https://h/my file.tif: bad"},
        {"https://h/a?name=my file&sig=1 has 3 pages", "https://h/a has 3 pages"},
        {"https://h/a?x=1\\&sig=2", "https://h/a"},
        {"file = https://h/{stem}.tif?sig=1\nexpr = a?b==1:2",
         "file = https://h/{stem}.tif\nexpr = a?b==1:2"},
        {"{\"a\":\"http://h/a?s=1\\\" b\\n\",\"c\":\"http://h?\\\\\"}",
         "{\"a\":\"http://h/a\\\" b\\n\",\"c\":\"http://h\"}"},
        {"/vsizip/{/vsicurl/https://h/a.zip?sig=1}/b.tif",
         "/vsizip/{/vsicurl/https://h/a.zip}/b.tif"},
        {"/vsicurl?cookie=1&url=http%3A%2F%2Fme%3Apw%40h%2Fa.tif%3Fsig%3D1&b=2: gone",
         "/vsicurl/http://h/a.tif: gone"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(ht_without_secrets(cases[i][0]), cases[i][1]);
    static const char *const harmless[] = {"what?.tif", "http://h:80/a@2x.tif", "http://[::1]/a@b",
                                           "is http://h/a.tif there? no", "://"};
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        check(ht_without_secrets(harmless[i]), harmless[i]);
}

static void test_names(void)
{
    g_assert_true(ht_path_is_url("HTTPS://h/a") && ht_path_is_url("/vsis3/b/a"));
    g_assert_false(ht_path_is_url("http.tif") || ht_path_is_url("/vsizip//vsis3/b/a.zip/c"));
    check(ht_path_name("https://h/a/b.tif?path=c/d \"e\"."), "b.tif");
    check(ht_path_name("a/what?.tif"), "what?.tif");
    check(ht_path_folder("https://u:p@h/a/b.tif?s=c/d"), "https://u:p@h/a?s=c/d");
    check(ht_path_join("https://h/a/?s=1", "0/c 1#"), "https://h/a/0/c%201%23?s=1");
    check(ht_path_join("s3://b/a", "c 1"), "s3://b/a/c 1");
    check(ht_path_with_suffix("/vsicurl?a=1&url=http%3A%2F%2Fh%2Fa%3Fs", ".msk"),
          "/vsicurl?a=1&url=http%3A%2F%2Fh%2Fa.msk%3Fs");
    check(ht_path_for_gdal("az://c/a.tif"), "/vsiaz/c/a.tif");
    check(ht_path_for_gdal("HTTP://h/a?s"), "/vsicurl/http://h/a?s");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/url/secrets", test_secrets);
    g_test_add_func("/url/names", test_names);
    return g_test_run();
}
