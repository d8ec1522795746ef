# The morphology family.
