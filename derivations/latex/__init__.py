"""From LaTeX to steps: tokens, macros, layout, syntax, then meaning. Start at `reader.Reader`."""
