import click

from ...cli.deployment import as_backend, json_option, print_json, shaped, tenant_option
from . import actions, queries
from .shapes import Jwks


@click.group()
def jwks() -> None:
    """Accept the tokens of an identity provider, such as Auth0 or Keycloak."""


@jwks.command("set")
@click.argument("url")
@click.option("--issuer", required=True, help="The tokens' `iss`, exactly.")
@click.option("--audience", required=True, help="The tokens' `aud`, or else their `client_id`.")
@tenant_option
@json_option
def set_(url: str, issuer: str, audience: str, slug: str) -> None:
    """Trust the keys that are published at URL."""
    with as_backend(slug) as backend:
        wanted = shaped(Jwks, url=url, issuer=issuer, audience=audience)
        print_json(actions.put(backend, wanted))


@jwks.command()
@tenant_option
@json_option
def show(slug: str) -> None:
    """Print the URL, issuer and audience."""
    with as_backend(slug) as backend:
        print_json(queries.get(backend))


@jwks.command()
@tenant_option
def delete(slug: str) -> None:
    """Stop accepting the provider's tokens, and end their feeds."""
    with as_backend(slug) as backend:
        actions.remove(backend)
