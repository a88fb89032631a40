import click

from ..actions import exports, leases
from .deployment import as_backend, print_json
from .tally import Tally


@click.command()
@click.argument("slug")
@click.argument("file")
def export(slug: str, file: str) -> None:
    """Write all of a tenant but its credentials to a zip FILE: a path or an s3:// URL."""
    tally = Tally()
    with (
        as_backend(slug) as backend,
        leases.holding(backend.tenant_id, "export", tally.waiting_for) as lease,
    ):
        exports.export(lease, file, tally.add)
    print_json(tally.counts)
