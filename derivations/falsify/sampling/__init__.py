"""Samples that meet the hypotheses: by construction where possible, else by projection, else by rejection."""
