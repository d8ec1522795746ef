# The geometry family.
