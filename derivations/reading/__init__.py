"""From the blocks of a document to steps. Start at `reader.read`."""
