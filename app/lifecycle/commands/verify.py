import click

from ...cli.deployment import as_backend
from .. import leases
from ..archive import checks
from ..archive import queries as segments
from .damage import print_result
from .tally import Tally


@click.command()
@click.argument("slug")
def verify(slug: str) -> None:
    """Read all of a tenant's archive, and list the files that are missing or changed."""
    tally = Tally("files")
    with (
        as_backend(slug) as backend,
        leases.holding(backend.tenant_id, "verification", tally.waiting_for) as lease,
    ):
        checks.verify(lease, tally.add)
        damaged = segments.known_damage(backend.tenant_id)
    print_result(tally.counts, slug, damaged, "The archive is not whole.")
