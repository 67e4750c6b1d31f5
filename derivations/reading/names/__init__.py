"""The names in a piece of mathematics, as far as its syntax shows them."""
