"""Byte strings in the database, in chunked rows, addressed by hash and so stored once."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import select

from pellucid.errors import NotFoundError
from pellucid.store import holds
from pellucid.store.database import Database
from pellucid.store.tables import blob_chunks, blob_holds

_CHUNK_BYTES = 4 * 2**20
_CHUNKS_PER_TRANSACTION = 200


class Blobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, holder: str, contents: Sequence[bytes]) -> list[str]:
        """The hold lapses after a day unless it is transferred, so an abandoned write cleans itself up."""
        # Fold models hand over one backbone object many times: hash it once.
        distinct = {id(content): content for content in contents}
        digests = {key: hashlib.sha256(content).hexdigest() for key, content in distinct.items()}
        by_digest = {digests[key]: content for key, content in distinct.items()}
        for chunks in _transactions(by_digest):
            wanted = {digest for digest, _ in chunks}
            with self._database.write() as connection:
                holds.hold(connection, blob_holds, holder, wanted, holds.DAY)
                keys = select(blob_chunks.c.digest, blob_chunks.c.position)
                stored = set(map(tuple, connection.execute(keys.where(blob_chunks.c.digest.in_(wanted)))))
                rows = [
                    {"digest": digest, "position": position, "content": content}
                    for (digest, position), content in chunks.items()
                    if (digest, position) not in stored
                ]
                if rows:
                    connection.execute(blob_chunks.insert(), rows)
        return [digests[id(content)] for content in contents]

    def get(self, digest: str) -> bytes:
        query = select(blob_chunks.c.content).where(blob_chunks.c.digest == digest)
        with self._database.read() as connection:
            chunks = connection.scalars(query.order_by(blob_chunks.c.position)).all()
        if not chunks:
            raise NotFoundError("This result is no longer stored: it was deleted, or has expired.")
        return b"".join(chunks)


class LazyParts(Mapping[str, bytes]):
    """Named blobs, read when looked up, so that a page can open a lattice without its backbone."""

    def __init__(self, blobs: Blobs, digests: Mapping[str, str]) -> None:
        self._blobs = blobs
        self._digests = digests

    def __getitem__(self, name: str) -> bytes:
        return self._blobs.get(self._digests[name])

    def __contains__(self, name: object) -> bool:
        return name in self._digests

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)


def _transactions(contents: Mapping[str, bytes]) -> Iterator[dict[tuple[str, int], bytes]]:
    chunks: dict[tuple[str, int], bytes] = {}
    for digest, content in contents.items():
        for position, start in enumerate(range(0, len(content) or 1, _CHUNK_BYTES)):
            chunks[digest, position] = content[start : start + _CHUNK_BYTES]
            if len(chunks) == _CHUNKS_PER_TRANSACTION or sum(map(len, chunks.values())) >= _CHUNK_BYTES:
                yield chunks
                chunks = {}
    if chunks:
        yield chunks
