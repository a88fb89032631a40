"""What every endpoint shares: routing, bodies, problems and rate limits."""
