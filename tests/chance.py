"""Every generated input follows from one seed, so that a failure can be repeated."""

import os

SEED = int(os.environ.get("RELAY_TEST_SEED", "1"))
