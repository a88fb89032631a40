from typing import Annotated

from msgspec import Meta

from ...core.names import Label
from ...core.shapes import Request, Url


class Jwks(Request):
    url: Annotated[Url, Meta(description="Where the provider publishes its keys.")]
    issuer: Annotated[Label, Meta(description="The tokens' `iss`, exactly.")]
    audience: Annotated[
        Label, Meta(description="The tokens' `aud`, or their `client_id` if they have none.")
    ]
