/* The nearest valid sample of a quadrant is the nearest of its column, so a search down the columns
 * and one along the rows find it, at a cost that grows with the radius and not with its square. */

/* For each band of the input, the first pass makes four: the distance to the nearest valid sample
 * in this row or above, that sample, and the same for the rows below. */
#define BELOW 2
#define SAMPLE 1

//! [pass columns]
/* Search outwards from one end of the block, then carry the find to the other. */
const int below = (band & BELOW) != 0, way = below ? 1 : -1, end = below ? BLOCK_Y - 1 : 0;
real away = INFINITY, sample = INVALID;
for (int i = below; i <= (int)radius && any_lane(sample != sample); i++) {
    real met = in_any(0, 0, end + way * i, 0, band / 4);
    away = is_valid(sample) ? away : splat(i);
    sample = is_valid(sample) ? sample : met;
}
away = is_valid(sample) ? away : splat(INFINITY);
put(0, end, band &SAMPLE ? sample : away);
for (int i = 1; i < BLOCK_Y; i++) {
    real met = in_any(0, 0, end - way * i + below, 0, band / 4);
    away = is_valid(met) ? splat(below) : away + 1;
    sample = is_valid(met) ? met : sample;
    put(0, end - way * i, band & SAMPLE ? sample : away);
}

//! [pass quadrants]
const real own = in(0, 0), beyond = splat(radius * radius + 1);
if (!any_lane(own != own))
    return own;

/* Squared distances. A valid lane has nothing to look for. */
real least[4], samples[4];
HT_EACH(q, 4)
    least[q] = is_valid(own) ? splat(0) : beyond, samples[q] = 0;
for (int i = 0; i <= (int)radius; i++) {
    real across = splat(i * i), worst = 0;
    HT_EACH(q, 4) {
        /* The pixel's own column belongs to the left. */
        int dx = q & 1 ? i : -i, at = 4 * band + (q & BELOW);
        real away = in_any(1, dx, 0, 0, at) * aspect,
             square = q & 1 && i == 0 ? beyond : away * away + across;
        samples[q] = square < least[q] ? in_any(1, dx, 0, 0, at + SAMPLE) : samples[q];
        least[q] = square < least[q] ? square : least[q];
        worst = least[q] > worst ? least[q] : worst;
    }
    if (!any_lane(worst > across))
        break;
}
real sum = 0, total = 0;
HT_EACH(q, 4) {
    real weight = least[q] < beyond ? 1 / sqrt(least[q]) : splat(0);
    sum = fma(samples[q], weight, sum);
    total += weight;
}
return is_valid(own) ? own : total > 0 ? sum / total : INVALID;
