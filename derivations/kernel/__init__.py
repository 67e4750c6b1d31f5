"""The trusted kernel: it alone can conclude that a claim holds. See docs/architecture.md."""
