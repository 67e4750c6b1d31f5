"""A third, naive account of what terms and normal forms mean, which shares no code with either engine."""
