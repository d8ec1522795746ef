# The colour family.
