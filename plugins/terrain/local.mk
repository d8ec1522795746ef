# The terrain family.
