"""Reads mathematics that has no directives, by guessing them. Every guess is recorded in the reading that uses it."""
