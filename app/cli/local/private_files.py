"""Files that hold secrets, readable by their owner alone."""

import secrets
import tempfile
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    # A temporary file is born 0600, and the rename never leaves half a secret behind.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)


def kept_secret(path: Path) -> str:
    """Return the secret in this file, generating it the first time."""
    if not path.exists():
        write_private(path, secrets.token_hex(32))
    return path.read_text().strip()
