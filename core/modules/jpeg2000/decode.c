/* Gives each block a decoder of its own, since OpenJPEG's cannot be used twice. So the module has
 * no state, and any thread may call it. */
#include <glib.h>
#include <string.h>

#include "modules/jpeg2000/codestream.h"
#include "modules/jpeg2000/samples.h"

typedef struct cursor {
    const ht_codestream *from;
    int64_t at;
} cursor;

static OPJ_SIZE_T read_bytes(void *to, OPJ_SIZE_T wanted, void *user)
{
    cursor *self = user;
    size_t bytes = MIN(wanted, (size_t)(self->from->bytes - self->at));
    memcpy(to, self->from->data + self->at, bytes);
    self->at += (int64_t)bytes;
    return bytes ? bytes : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek_to(OPJ_OFF_T at, void *user)
{
    cursor *self = user;
    self->at = CLAMP(at, 0, self->from->bytes);
    return self->at == at;
}

static OPJ_OFF_T skip_bytes(OPJ_OFF_T bytes, void *user)
{
    return seek_to(((cursor *)user)->at + bytes, user) ? bytes : -1;
}

/* The first of OpenJPEG's messages has the cause, and the others only say what failed with it. */
static void note_error(const char *message, void *user)
{
    char **first = user;
    if (!*first)
        *first = g_strchomp(g_strdelimit(g_strdup(message), "\n", ' '));
}

static opj_stream_t *open_stream(cursor *place)
{
    enum { BUFFER_BYTES = 4096 }; /* Longer reads go past the buffer. */
    opj_stream_t *stream = opj_stream_create(BUFFER_BYTES, OPJ_TRUE);
    if (!stream)
        return NULL;
    opj_stream_set_user_data(stream, place, NULL);
    opj_stream_set_user_data_length(stream, place->from->bytes);
    opj_stream_set_read_function(stream, read_bytes);
    opj_stream_set_seek_function(stream, seek_to);
    opj_stream_set_skip_function(stream, skip_bytes);
    return stream;
}

static bool set_up(opj_codec_t *codec, char **message)
{
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_set_error_handler(codec, note_error, message);
    if (!opj_setup_decoder(codec, &parameters))
        return false;
    /* Each worker decodes its own blocks, so OPJ_NUM_THREADS must not add threads. */
    opj_codec_set_threads(codec, 0);
    return true;
}

static bool has_samples(const opj_image_t *image, const ht_jpeg2000_block *block)
{
    if (image->numcomps != (OPJ_UINT32)block->components)
        return false;
    for (int i = 0; i < block->components; i++)
        if (!image->comps[i].data || !image->comps[i].w || !image->comps[i].h)
            return false;
    return true;
}

static char *decode(const ht_jpeg2000_block *block)
{
    ht_codestream codestream;
    char *message = ht_codestream_find(block, &codestream);
    if (message)
        return message;
    cursor place = {&codestream, 0};
    opj_stream_t *stream = open_stream(&place);
    opj_codec_t *codec = opj_create_decompress(OPJ_CODEC_J2K);
    opj_image_t *image = NULL;
    bool decoded = stream && codec && set_up(codec, &message) &&
                   opj_read_header(stream, codec, &image) && opj_decode(codec, stream, image) &&
                   opj_end_decompress(codec, stream) && !message && has_samples(image, block);
    opj_destroy_codec(codec);
    opj_stream_destroy(stream);
    if (decoded)
        ht_jpeg2000_store(image, codestream.ycbcr, block);
    opj_image_destroy(image);
    return decoded || message ? message : g_strdup("it is damaged, or memory has run out");
}

__attribute__((visibility("default"))) const ht_jpeg2000_table ht_module_table = {decode};
