"""The entries whose claims are measured rather than proved. What can be proved on the way is still a step."""
