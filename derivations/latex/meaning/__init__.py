"""From syntax trees to typed terms and claims, given a scope."""
