"""The language server. One process speaks the protocol, and another reads and checks, so it can be stopped."""
