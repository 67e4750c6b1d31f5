"""Small networks in numpy: the independent witness of the derivations.

Nothing here imports sympy or `derivations`. Samples are rows, and any leading axes of an array are independent trials.
Start with `network`, then `training` and `kernels`.
"""
