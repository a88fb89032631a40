"""Makes the checkout's `app/` importable as `relay` in an editable install."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[3] / "app")]
