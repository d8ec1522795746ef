//! [filter]
//! summary = Folds values above a level back down
//! lanes = yes
//! [param level]
//! help = Where values turn, in the image's units
real v = in(0, 0);
return v > level ? 2 * level - v : v;
