"""A run as text, JSON, GitHub annotations or JUnit XML. Each module offers `render(run)`, and imports nothing heavy."""
