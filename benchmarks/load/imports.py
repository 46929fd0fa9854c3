"""Imports at and past their limits, each in a process of its own so that its memory can be read."""

import base64
import multiprocessing
import resource
import struct
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Figure
from pellucid.data import read_dataset
from pellucid.data.fingerprints import fingerprint, near_duplicates
from pellucid.errors import InputError
from pellucid.pixels import Pixels, pixel_hash

MEMORY_CAP = 2 * 2**30


@dataclass(frozen=True)
class Cost:
    cases: int
    refusal: str
    cpu_seconds: float
    peak_mb: float


class Hashes:
    """Stands for the file store, which keeps no pixels in memory either."""

    def put(self, pixels: Pixels) -> str:
        return pixel_hash(pixels)

    def get(self, digest: str) -> Pixels:
        raise LookupError(digest)


def _import(path: Path, capped: bool) -> Cost:
    if capped:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    start, cases, refusal = time.process_time(), 0, ""
    try:
        cases = len(read_dataset(path, Hashes()).cases)
    except InputError as error:
        refusal = str(error)
    # getrusage would report the parent's peak if that was higher.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return Cost(cases, refusal, time.process_time() - start, int(status["VmHWM"].split()[0]) / 1024)


def cost(path: Path, capped: bool = False) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_import, path, capped).result()


def tiles(folder: Path, count: int) -> Path:
    rng = np.random.default_rng(0)
    for number in range(count):
        path = folder / f"class {number % 2}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (8, 8, 3), np.uint8)).resize((224, 224)).save(path)
    return folder


def black_png(folder: Path, side: int, rows_written: int) -> Path:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    packer, row = zlib.compressobj(1), bytes(1 + 3 * side)
    pixels = b"".join(packer.compress(row) for _ in range(rows_written)) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (folder / "benign").mkdir(parents=True)
    (folder / "benign/a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )
    return folder


def table(path: Path, rows: int) -> Path:
    with path.open("w") as file:
        file.write("id,label,age,size\n")
        file.writelines(f"L{row},{row % 2},{row % 61 + 20},{row % 997 / 8}\n" for row in range(rows))
    return path


def zipped(path: Path, name: str, stated_size: int) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), b"x")
        archive.filelist[0].file_size = stated_size
    return path


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        few, many = (cost(tiles(top / str(count), count)) for count in (500, 5000))
        detail = f"{many.cases:,} in {many.cpu_seconds:.1f} s and {many.peak_mb:.0f} MB"
        yield Figure(
            "Ten times the images: CPU time, ratio", many.cpu_seconds / few.cpu_seconds, None, 12, detail
        )
        yield Figure("Ten times the images: peak memory, ratio", many.peak_mb / few.peak_mb, at_most=1.2)

        past = {
            "an image of 900 megapixels": (black_png(top / "past", 30_000, 10), "400 megapixels"),
            "a table of 3 million rows": (table(top / "long.csv", 3_000_000), "1,000,000 rows"),
            "a zip of 201 GB": (zipped(top / "big.zip", "x/a.png", 201 * 10**9), "200 GB"),
            "a zip entry outside its folder": (zipped(top / "out.zip", "../a.png", 1), "leads out"),
        }
        for name, (path, cause) in past.items():
            found = cost(path, capped=True)
            spent = found.cpu_seconds if cause in found.refusal else float("nan")
            yield Figure(
                f"Refusing {name} under a 2 GB cap, CPU s", spent, None, 5, f"{found.peak_mb:.0f} MB"
            )

        within = {
            "an RGB image of 400 megapixels": black_png(top / "region", 20_000, 20_000),
            "a table of a million rows": table(top / "full.csv", 1_000_000),
        }
        for name, path in within.items():
            found = cost(path)
            detail = found.refusal or f"{found.cases:,} cases in {found.cpu_seconds:.1f} CPU s"
            yield Figure(f"Reading {name}, peak MB", found.peak_mb, detail=detail)

    rng = np.random.default_rng(0)
    prints = [
        base64.b64encode(rng.normal(0, 35, 64).astype(np.int8).tobytes()).decode() for _ in range(99_998)
    ]
    image = rng.integers(0, 255, (16, 16), np.uint8)
    start = time.process_time()
    pairs = near_duplicates([*prints, fingerprint(image), fingerprint(np.rot90(image))])
    detail = f"{len(pairs)} pair found, 1 planted"
    yield Figure(
        "Near-duplicates among 100,000 random fingerprints, CPU s", time.process_time() - start, detail=detail
    )
