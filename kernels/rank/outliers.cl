/* The second input is the median. */
real sample = in(0, 0), median = in_from(1, 0, 0);
return sample - median > brighter || median - sample > darker ? median : sample;
