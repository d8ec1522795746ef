# The stack family.
