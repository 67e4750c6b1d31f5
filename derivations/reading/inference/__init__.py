"""From evidence and use to the kind and the sizes of each symbol."""
