"""One link to one step: its role, the facts to try with it, and its readings."""
