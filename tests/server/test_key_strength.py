import base64
import hashlib
import random
import uuid

import pytest

from app.core.errors import SetupError
from app.core.settings import Settings
from tests.chance import SEED

REQUIRED = {
    "DATABASE_URL": "postgres://",
    "REDIS_URL": "redis://",
    "SECRET_KEY": random.Random(1).randbytes(32).hex(),
}
WEAK = [
    "x",
    REQUIRED["SECRET_KEY"][:31],
    "x" * 64,
    "hunter2!" * 8,
    "0123456789abcdef" * 4,
    "12345678901234567890123456789012",
    "ZYXWVUTSRQPONMLKJIHGFEDCBA9876543210",
    "qwertyuiopasdfghjklzxcvbnm123456",
    "00000000-0000-0000-0000-000000000001",
    "change-me-in-production-to-something-long",
    "Your_Super_Secret_Key_Goes_Here_2024!",
    hashlib.sha256(b"secret\n").hexdigest(),
    hashlib.md5(b"").hexdigest(),
]


@pytest.mark.parametrize("name", ["SECRET_KEY", "RELAY_ADMIN_KEY", "RELAY_METRICS_KEY"])
def test_a_key_that_could_be_guessed_is_refused_with_the_fix(name):
    for key in WEAK:
        with pytest.raises(SetupError, match=f"^{name} is .*openssl rand -hex 32") as refused:
            Settings.from_environment({**REQUIRED, name: key})

        assert len(key) == 1 or key not in str(refused.value)


def test_generated_keys_pass():
    generator = random.Random(SEED)

    for _ in range(200):
        for key in (
            generator.randbytes(16).hex(),
            generator.randbytes(32).hex(),  # as Heroku's generator makes
            str(uuid.UUID(bytes=generator.randbytes(16), version=4)),
            base64.urlsafe_b64encode(generator.randbytes(24)).decode(),
        ):
            assert Settings.from_environment({**REQUIRED, "SECRET_KEY": key}).secret_key == key


def test_a_weak_secret_key_stops_the_release_and_says_what_changing_it_costs(deployment):
    refused = deployment.run("migrate", check=False, SECRET_KEY="x")

    assert refused.returncode == 1
    assert "signing secrets and webhook secrets" in refused.stderr
