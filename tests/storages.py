"""What the `storage` fixture gives a test."""

from dataclasses import dataclass

from app.infra.storage import store_at, tenant_prefix
from rig.callers import Tenant
from rig.deployment import Deployment, Instance
from rig.s3 import BUCKET


@dataclass
class Storage:
    """A deployment that keeps its files in one kind of storage, and a new tenant of it."""

    kind: str
    deployment: Deployment
    web: Instance
    acme: Tenant

    @property
    def store(self):
        return store_at(self.deployment.environment["RELAY_STORAGE_URL"])

    @property
    def prefix(self):
        return tenant_prefix(self.acme.id)

    def files(self):
        """The bytes of all that is stored for the tenant, by key without its prefix."""
        files = {}
        for key, _ in self.store.list(self.prefix):
            try:
                with self.store.open(key) as file:
                    files[key.removeprefix(self.prefix)] = file.read()
            except FileNotFoundError:
                continue  # deleted since it was listed
        return files

    def location(self, name):
        """A path or URL outside RELAY_STORAGE_URL, such as an export's."""
        root = f"s3://{BUCKET}" if self.kind == "s3" else self.deployment.directory
        return f"{root}/outside/{self.acme.id}/{name}"
