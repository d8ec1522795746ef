/* The attached meter is thread-local, so that code which reads and writes files can report its time
 * without being handed one. */
#include "io/meter.h"

static _Thread_local ht_meter *attached;

const char *ht_activity_name(ht_activity activity)
{
    static const char *const names[] = {
        [HT_STARTING] = "allocating and building",  [HT_READING] = "reading files",
        [HT_DECODING] = "decoding and copying in",  [HT_COMPUTING] = "transfers and kernels",
        [HT_ENCODING] = "encoding and copying out", [HT_WRITING] = "writing files"};
    return names[activity];
}

void ht_meter_attach(ht_meter *meter)
{
    attached = meter;
}

void ht_meter_lap(ht_meter *meter, ht_activity activity)
{
    double now = ht_now();
    meter->spent[activity] += (int64_t)(now - meter->since - meter->within);
    ht_trace_span(meter->trace, false, "worker", ht_activity_name(activity), meter->since, now);
    meter->since = now;
    meter->within = 0;
}

void ht_meter_note(ht_activity activity, double start)
{
    if (!attached)
        return;
    double now = ht_now();
    attached->spent[activity] += (int64_t)(now - start);
    attached->within += now - start;
    ht_trace_span(attached->trace, false, "file", ht_activity_name(activity), start, now);
}
