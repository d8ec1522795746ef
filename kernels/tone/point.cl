/* Tone filters. An invalid sample passes through arithmetic by itself. */

//! [pass linear]
return fma(in(0, 0), splat(gains[band]), splat(offsets[band]));
