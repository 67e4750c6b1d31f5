"""Means and densities under the named laws."""
