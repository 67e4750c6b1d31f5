"""The numeric meaning of every term and claim, in either arithmetic, on a batch of samples at once."""
