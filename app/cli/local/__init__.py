"""Private Postgres and Redis servers, for `relay dev`, the tests and the benchmarks."""
