// Uses each section and key of the first .cl header.
//! [filter]
//! name = headed
//! summary = One line
//! help = More
//! inputs = image, other
//! scratch = 0
//! lanes = yes
//! [param reach]
//! kind = integer
//! default = 1
//! min = 1
//! max = 9
//! help = In pixels
//! [param gain]
//! kind = number
//! [param twice]
//! kind = flag
//! default = yes
//! [param way]
//! kind = choice
//! choices = up, down
//! [param terms]
//! kind = list
//! [define EXTRA]
//! default = 0
//! gpu = 5
//! cpu = 5
//! nvidia = 5
//! amd = 5
//! intel = 5
//! apple = 5
//! pocl = 5
//! mesa = 5

//! [pass across]
//! input = image
//! radius_x = abs(ceil(floor(round(reach * 2 / 2 + 1 - 1))))
//! radius_y = 0
//! radius_z = 0
//! policy = skip
//! selects = yes
return greater(in(-RADIUS_X, RADIUS_Y), in_any(0, REACH, 0, RADIUS_Z, band));

//! [pass sum]
//! input = across, other
//! radius = 0
//! policy = own
//! bands = 1
//! type = float32
//! all_bands = no
//! partial = no
//! keep_alpha = no
//! new_meaning = yes
//! makes_invalid = no
return gain * in(0, 0) + in_from(1, 0, 0) + twice + way + terms[TERMS_ROWS * TERMS_COLUMNS - 1] +
       EXTRA;
