"""What the named lemmas say of integrals, series, limits and laws."""
