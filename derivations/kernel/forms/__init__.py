"""The normal form, and the algebra and calculus that keep a form normal."""
