"""How commands report the archive's damaged files."""

from collections.abc import Sequence

import click

from ...cli.deployment import print_json
from ..archive.queries import Damage


def print_result(counts: dict[str, int], slug: str, damaged: Sequence[Damage], effect: str) -> None:
    """The command has done all that it could, but it fails if a file is damaged."""
    storage_keys = [damage.segment.storage_key for damage in damaged]
    print_json({**counts, "damagedFiles": storage_keys} if storage_keys else counts)
    fail_if_any(slug, damaged, effect)


def fail_if_any(slug: str, damaged: Sequence[Damage], effect: str) -> None:
    if damaged:
        raise click.ClickException("\n".join([effect, *(each.report(slug) for each in damaged)]))
