//! [filter]
//! inputs = a, b
//! radius = ceil(3 * s) + 1
//! [param s]
//! default = 1
//! min = 0
//! [define W]
//! gpu = 1
//! [pass one]
//! lanes = yes
return 0;
//! [pass two]
//! input = one, b
