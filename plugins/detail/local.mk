# The detail family.
