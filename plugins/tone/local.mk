# The tone family.
