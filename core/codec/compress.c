/* Deflate and zstd are called directly, so that their state lasts from block to block. Every other
 * compression goes through libtiff. */
#include "codec/compress.h"

#include <zstd.h>

#include "codec/deflate.h"
#include "codec/libtiff_encoder.h"

struct ht_compressor {
    ht_scratch output;
    ht_deflater *deflater;
    ZSTD_CCtx *zstd;
};

ht_compressor *ht_compressor_new(void)
{
    return g_new0(ht_compressor, 1);
}

void ht_compressor_free(ht_compressor *compressor)
{
    g_free(compressor->output.data);
    g_clear_pointer(&compressor->deflater, ht_deflater_free);
    ZSTD_freeCCtx(compressor->zstd);
    g_free(compressor);
}

bool ht_can_compress(ht_compression compression)
{
    return compression == HT_COMPRESSION_NONE || compression == HT_COMPRESSION_DEFLATE ||
           compression == HT_COMPRESSION_ZSTD || ht_libtiff_can_encode(compression);
}

static int64_t state_bytes(const ht_block_form *form)
{
    static const int64_t lzma_mebibytes[] = {3, 9, 17, 32, 48, 94, 94, 186, 370, 674};
    int64_t block = ht_block_row_bytes(form) * form->height;
    switch (form->compression) {
    case HT_COMPRESSION_DEFLATE: return ht_deflater_bytes(form->level);
    case HT_COMPRESSION_ZSTD: return (1 << 20) + block * (form->level < 10 ? 4 : 24);
    case HT_COMPRESSION_LZMA: return (lzma_mebibytes[form->level] << 20) + block;
    case HT_COMPRESSION_WEBP: return (1 << 20) + block * 16;
    default: return (1 << 18) + block * 3;
    }
}

int64_t ht_compressor_bytes(const ht_block_form *form)
{
    return form->compression == HT_COMPRESSION_NONE ? 0 : ht_block_bound(form) + state_bytes(form);
}

static bool compress_with_deflate(ht_compressor *self, const ht_block_form *form, ht_bytes *block,
                                  GError **error)
{
    if (!self->deflater)
        self->deflater = ht_deflater_new();
    *block = (ht_bytes){self->output.data, ht_deflate(self->deflater, form, *block, &self->output)};
    return block->count > 0 || ht_codec_fail_for_memory(error);
}

static bool compress_with_zstd(ht_compressor *self, int level, ht_bytes *block, GError **error)
{
    if (!self->zstd)
        self->zstd = ZSTD_createCCtx();
    if (!self->zstd)
        return ht_codec_fail_for_memory(error);
    size_t count = ZSTD_compressCCtx(self->zstd, self->output.data, self->output.room, block->data,
                                     block->count, level);
    if (ZSTD_isError(count))
        return ht_fail(error, HT_FAILED, "zstd could not compress a block (%s)",
                       ZSTD_getErrorName(count));
    *block = (ht_bytes){self->output.data, (int64_t)count};
    return true;
}

bool ht_compress(ht_compressor *compressor, const ht_block_form *form, ht_bytes *block,
                 GError **error)
{
    if (form->compression == HT_COMPRESSION_NONE)
        return true;
    if (!ht_scratch_reserve(&compressor->output, ht_block_bound(form), error))
        return false;
    if (form->compression == HT_COMPRESSION_DEFLATE)
        return compress_with_deflate(compressor, form, block, error);
    if (form->compression == HT_COMPRESSION_ZSTD)
        return compress_with_zstd(compressor, form->level, block, error);
    return ht_libtiff_encode(form, block, &compressor->output, error);
}
