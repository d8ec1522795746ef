/* each PIPELINE INPUT FOLDER STORAGE OLD: runs a batch into FOLDER/1, FOLDER/2 and so on, each time
 * with a new context and the next call failing, until a run meets no fault. One process saves
 * starting a driver hundreds of times. Each folder starts with a.tif, a link to the file OLD.
 *
 * It prints "NUMBER|STATE|OUTPUT|MESSAGE" for each file, and with no OUTPUT for the whole run. */
#define _GNU_SOURCE 1
#include <halotile/halotile.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 1024 };

static int open_descriptors(void)
{
    struct stat status;
    int count = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        count += fstat(fd, &status) == 0;
    return count;
}

static void print_outcome(void *number, const ht_outcome *outcome)
{
    printf("%s|%d|%s|%s\n", (char *)number, outcome->state, outcome->output,
           outcome->error ? outcome->error->message : "");
}

static void run(char **argv, char *number, const char *folder)
{
    ht_context_options settings = {.size = sizeof settings,
                                   .threads = 2,
                                   .storage = strcmp(argv[4], "images") == 0 ? HT_STORAGE_IMAGES
                                                                             : HT_STORAGE_BUFFERS};
    ht_batch_options batch = {.size = sizeof batch, .outcome = print_outcome, .user = number};
    ht_run_options options = {.size = sizeof options, .overwrite = true, .sync = true};
    ht_error *error = NULL;
    ht_context *context = ht_context_new(&settings, NULL);
    ht_pipeline *pipeline = ht_pipeline_load(context, argv[1], &error);
    bool done = pipeline && ht_run_batch(pipeline, (const char *[]){argv[2], NULL}, folder, &batch,
                                         &options, &error);
    printf("%s|%d||%s\n", number, done ? HT_FILE_DONE : HT_FILE_FAILED, done ? "" : error->message);
    ht_error_free(error);
    ht_pipeline_free(pipeline);
    ht_context_free(context);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    /* Run 0 meets no fault, and lets the driver open what it keeps open. */
    int descriptors = 0;
    for (int count = 0;; count++) {
        char number[16], folder[PATH_MAX], old[PATH_MAX + 8], log[PATH_MAX + 8];
        snprintf(number, sizeof number, "%d", count);
        snprintf(folder, sizeof folder, "%s/%d", argv[3], count);
        snprintf(old, sizeof old, "%s/a.tif", folder);
        snprintf(log, sizeof log, "%s.log", folder);
        setenv("FAULT_NUMBER", "0", 1);
        if (mkdir(folder, 0777) != 0 || link(argv[5], old) != 0)
            return 2;
        setenv("FAULT_NUMBER", number, 1);
        setenv("FAULT_LOG", log, 1);
        run(argv, number, folder);
        if (count == 0)
            descriptors = open_descriptors();
        else if (access(log, F_OK) != 0)
            break;
    }
    if (open_descriptors() == descriptors)
        return 0;
    fputs("descriptors have leaked\n", stderr);
    return 1;
}
