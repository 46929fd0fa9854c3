"""Everything that is kept: SQL on SQLite or PostgreSQL, and the file store. Reads give frozen values."""

from functools import cached_property
from typing import TYPE_CHECKING

from pellucid.config import Config
from pellucid.store.accounts import Accounts
from pellucid.store.blobs import Blobs
from pellucid.store.claims import Claims
from pellucid.store.database import Database
from pellucid.store.datasets import Datasets
from pellucid.store.explanations import Explanations
from pellucid.store.images import Images
from pellucid.store.jobs import Jobs
from pellucid.store.runs import Runs

if TYPE_CHECKING:
    from pellucid.cache import ArrayCache


class Store:
    """Opening one creates or upgrades the database. It may be shared between threads."""

    def __init__(self, config: Config) -> None:
        config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.config = config
        self.database = Database(config.database_url)
        self.database.migrate()
        self.accounts = Accounts(self.database)
        self.blobs = Blobs(self.database)
        self.images = Images(self.database, config.files_url)
        self.datasets = Datasets(self.database, self.images)
        self.jobs = Jobs(self.database)
        self.claims = Claims(self.database, self.blobs, config)
        self.runs = Runs(self.database)
        self.explanations = Explanations(self.database, self.blobs, self.claims)

    @cached_property
    def cache(self) -> "ArrayCache":
        """This machine's features."""
        from pellucid.cache import ArrayCache

        return ArrayCache(self.config.cache_folder, int(self.config.cache_gb * 2**30))

    def close(self) -> None:
        self.database.engine.dispose()
