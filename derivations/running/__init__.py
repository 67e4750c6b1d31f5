"""From paths and names to an outcome: targets, the cache, workers, the baseline and the rules for what fails."""
