/* The threads are halotile's own, so the library starts none. */
#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 16
#include <pocketfft_hdronly.h>

#include "modules/pocketfft/table.h"

namespace
{

template <typename real>
void transform_plane(real *samples, size_t width, size_t height, bool inverse)
{
    auto *spectrum = reinterpret_cast<std::complex<real> *>(samples);
    const size_t columns = width / 2 + 1;
    const auto row = static_cast<ptrdiff_t>(columns * sizeof *spectrum);
    const pocketfft::stride_t of_samples{row, sizeof *samples}, of_spectrum{row, sizeof *spectrum};
    if (!inverse)
        pocketfft::r2c({height, width}, of_samples, of_spectrum, 1, true, samples, spectrum,
                       real(1));
    pocketfft::c2c({height, columns}, of_spectrum, of_spectrum, {0}, !inverse, spectrum, spectrum,
                   real(1));
    if (inverse)
        pocketfft::c2r({height, width}, of_spectrum, of_samples, 1, false, spectrum, samples,
                       real(1));
}

bool transform(void *plane, ht_type type, int64_t width, int64_t height, bool inverse)
{
    try {
        if (type == HT_FLOAT64)
            transform_plane(static_cast<double *>(plane), width, height, inverse);
        else
            transform_plane(static_cast<float *>(plane), width, height, inverse);
        return true;
    } catch (const std::exception &) {
        return false;
    }
}

} // namespace

extern "C" __attribute__((visibility("default")))
const ht_pocketfft_table ht_module_table = {transform};
