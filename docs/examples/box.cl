//! [filter]
//! summary = The mean of a square, across and then down
//! lanes = yes
//! policy = average
//! [param reach]
//! kind = integer
//! default = 2
//! min = 1
//! max = 50

//! [pass across]
//! radius_x = reach
//! partial = yes
real sum = 0;
for (int dx = -REACH; dx <= REACH; dx++)
    sum += in(dx, 0);
return sum / (2 * reach + 1);

//! [pass down]
//! radius_y = reach
real sum = 0;
for (int dy = -REACH; dy <= REACH; dy++)
    sum += in(0, dy);
return sum / (2 * reach + 1);
