/* Finds an image's ICC profile, and tells from its colours whether it is sRGB. A name proves
 * nothing: linear profiles are called "sRGB" too, and some true ones are not. */
#include "formats/tiff/meta/profile.h"

#include <lcms2.h>

/* The published sRGB profiles agree to a fifth of this difference in Lab, which no one can see. */
#define SAME_COLOUR 0.5

/* Dark levels tell sRGB's curve from a plain gamma. */
static const double levels[] = {0, 0.04, 0.12, 0.3, 0.6, 1};
enum { LEVELS = G_N_ELEMENTS(levels), PROBES = LEVELS * LEVELS * LEVELS };

/* Converts the probes, of which a gray profile reads the first of each three numbers. */
static bool to_lab(cmsHPROFILE profile, const double (*probes)[3], cmsCIELab *colours)
{
    bool gray = cmsGetColorSpace(profile) == cmsSigGrayData;
    cmsHPROFILE lab = cmsCreateLab2Profile(NULL);
    cmsHTRANSFORM transform = cmsCreateTransform(
        profile, gray ? TYPE_GRAY_DBL | EXTRA_SH(2) : TYPE_RGB_DBL, lab, TYPE_Lab_DBL,
        INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE | cmsFLAGS_BLACKPOINTCOMPENSATION);
    cmsCloseProfile(lab);
    if (!transform)
        return false;
    cmsDoTransform(transform, probes, colours, PROBES);
    cmsDeleteTransform(transform);
    return true;
}

static bool is_srgb(cmsHPROFILE profile)
{
    bool gray = cmsGetColorSpace(profile) == cmsSigGrayData;
    double probes[PROBES][3];
    for (int i = 0; i < PROBES; i++)
        for (int band = 0, rest = i; band < 3; band++, rest /= gray ? 1 : LEVELS)
            probes[i][band] = levels[rest % LEVELS];
    cmsCIELab own[PROBES], standard[PROBES];
    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    bool same = to_lab(profile, (const double(*)[3])probes, own) &&
                to_lab(srgb, (const double(*)[3])probes, standard);
    cmsCloseProfile(srgb);
    for (int i = 0; same && i < PROBES; i++)
        same = cmsDeltaE(&own[i], &standard[i]) < SAME_COLOUR;
    return same;
}

void ht_tiff_find_profile(const ht_tiff_tags *tags, ht_image *image)
{
    const ht_tiff_tag *tag = ht_tiff_find(tags, TIFFTAG_ICCPROFILE);
    if (!tag || tag->count == 0)
        return;
    image->profile = tag->data;
    image->profile_bytes = tag->count;
    cmsHPROFILE profile = cmsOpenProfileFromMem(tag->data, (cmsUInt32Number)tag->count);
    image->foreign_profile = !profile || !is_srgb(profile);
    if (profile)
        cmsCloseProfile(profile);
}
