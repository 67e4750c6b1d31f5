"""Small networks in numpy: the independent witness of the derivations."""
