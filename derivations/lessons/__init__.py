"""A derivation as something to study. The stepper, the Python API and the report all show these same objects."""
