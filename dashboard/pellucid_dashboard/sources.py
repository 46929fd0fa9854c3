"""Files that a user brings: uploaded, or in a folder of the server."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pellucid.client import Client
from pellucid.errors import PellucidError
from pellucid.progress import Progress
from pellucid_dashboard.blocks import literal


@dataclass(frozen=True)
class Source:
    uploads: Sequence[UploadedFile] = ()
    path: str = ""

    @property
    def name(self) -> str:
        return PurePath(self.path or PurePath(self.uploads[0].name).parts[0]).stem

    @contextmanager
    def opened(self, client: Client) -> Iterator[Path]:
        """The one file, or the folder of several."""
        if self.path:
            yield Path(self.path)
            return
        with received(client, [(upload.name, upload.getvalue()) for upload in self.uploads]) as folder:
            yield folder / self.uploads[0].name if len(self.uploads) == 1 else folder


@contextmanager
def received(client: Client, files: Sequence[tuple[str, bytes]]) -> Iterator[Path]:
    """Errors name the files as the user knows them, without the folder that they were put in."""
    with client.received(files) as folder:
        try:
            yield folder
        except PellucidError as error:
            message = str(error).replace(f"{folder}/", "").replace(str(folder), "The upload")
            raise type(error)(message.replace(folder.name, "The upload")) from None


def choose_source(client: Client, key: str) -> Source | None:
    ways = ["Upload files or a zip", "Upload a folder"]
    roots = client.config.import_roots
    if roots or not client.user.has_account:
        ways.append("Path on the server")
    way = st.segmented_control(
        "Where the files are",
        ways,
        default=ways[0],
        required=True,
        key=f"{key} way",
        label_visibility="collapsed",
    )
    if way == "Path on the server":
        allowed = f"Under {', '.join(map(str, roots))}" if client.user.has_account else "Such as /data/slides"
        path = st.text_input("Folder, zip, manifest or table", key=f"{key} path", placeholder=allowed)
        return Source(path=path.strip()) if path.strip() else None
    uploads = st.file_uploader(
        "Folder" if way == ways[1] else "Files",
        accept_multiple_files="directory" if way == ways[1] else True,
        key=f"{key} {way}",
        label_visibility="collapsed",
    )
    return Source(uploads) if uploads else None


class _Bar:
    def __init__(self) -> None:
        self.place = st.progress(0.0, "Reading the files")
        self._drawn = time.monotonic()

    def moved(self, fraction: float, message: str) -> None:
        if time.monotonic() - self._drawn > 0.1:
            self._drawn = time.monotonic()
            self.place.progress(min(max(fraction, 0.0), 1.0), literal(message))

    def logged(self, line: str) -> None: ...

    def measured(self, curve: str, step: int, value: float) -> None: ...


@contextmanager
def progress_bar() -> Iterator[Progress]:
    bar = _Bar()
    try:
        yield Progress(bar)
    finally:
        bar.place.empty()
