"""The theorems of analysis that the kernel takes as given. A proof names those it used, and each has a numeric test."""

LEMMAS = {
    "density": "the mean of f(x) under a named law is the sum or integral of f against that law's density",
    "bayes": "names with conditional laws have the product of their densities, so a mean is taken over each in turn",
    "transform": "a law is fixed by its generating function, or by its Laplace, Fourier or Mellin transform",
    "joint-moments": "the moments of a Dirichlet draw's entries, and the first two of a multinomial or Wishart one",
    "gaussian-moments": "Stein's lemma: E[x f(x)] = μ E[f(x)] + Σ E[∇f(x)] for x ~ N(μ, Σ) and smooth f",
    "gaussian-mgf": "E[exp(a·x)] = exp(a·μ + a·Σa/2) for x ~ N(μ, Σ) and complex a",
    "gaussian-projection": "a·x ~ N(a·μ, a·Σa) for x ~ N(μ, Σ), and what is left of x is independent of it",
    "gaussian-integral": "the integral of exp(−a x²) from 0 to u is √(π/a) erf(√a u)/2, and so √(π/a) over the line",
    "completing-the-square": "exp(h·x − x·Jx/2) is the density of N(J⁻¹h, J⁻¹) times exp(h·J⁻¹h/2) √det(2πJ⁻¹)",
    "dirichlet-integral": "the integral of Π x_k^(a_k − 1) over the simplex is Π Γ(a_k) / Γ(Σ a_k), for all a_k > 0",
    "substitution": "an integral over a half-line is unchanged by putting x = c ± u, x = 1/u or x = exp(u), with dx",
    "translation": "an integral with a Gaussian factor is unchanged by shifting its variable and limits",
    "gamma-integral": "the integral of x^(s−1) exp(−b x) over x > 0 is Γ(s)/b^s, for s, b > 0",
    "beta-integral": "the integral of x^(s−1) (1 − x)^(t−1) over (0, 1) is Γ(s)Γ(t)/Γ(s + t), for s, t > 0",
    "antiderivative": "the integral of a continuous F′ from a to b is F(b) − F(a), taken piece by piece across kinks",
    "geometric-series": "the sum of r^k over k ≥ 0 is 1/(1 − r) for |r| < 1, and may be differentiated term by term",
    "exponential-series": "the sum of r^k/k! over k ≥ 0 is exp(r), and may be differentiated term by term",
    "binomial-theorem": "the sum of C(n, k) r^k over k from 0 to n is (1 + r)^n",
    "determinant-lemma": "det(A + UV) = det(A) det(I + VA⁻¹U), and det [A, U; V, D] = det(A) det(D − VA⁻¹U)",
    "taylor": "a smooth function agrees with its Taylor polynomial up to the next order; exponentials beat powers",
}
