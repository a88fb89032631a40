import click

from ....cli.deployment import as_backend, json_option, print_json, shaped, tenant_option
from .. import actions, queries
from ..shapes import Rotation


@click.group("signing-secret")
def signing_secret() -> None:
    """Rotate the secret that a tenant signs its user tokens with."""


@signing_secret.command()
@click.option(
    "--overlap",
    default=Rotation().overlap_seconds,
    show_default=True,
    metavar="SECONDS",
    help="How long older secrets stay good. After a leak, give 0.",
)
@tenant_option
@json_option
def rotate(overlap: int, slug: str) -> None:
    """Make a new signing secret, and print it."""
    with as_backend(slug) as backend:
        wanted = shaped(Rotation, overlapSeconds=overlap)
        print_json(actions.rotate_signing_secret(backend, wanted, idempotency_key=None).value)


@signing_secret.command("list")
@tenant_option
@json_option
def list_(slug: str) -> None:
    """Print when each secret that is still good was made and will expire."""
    with as_backend(slug) as backend:
        for secret in queries.signing_secrets(backend).signing_secrets:
            print_json(secret)
