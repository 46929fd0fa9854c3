"""The largest input that is read. Each limit is checked before the memory is spent."""

from pellucid.errors import LimitError

MAX_PIXELS = 400_000_000
MAX_FILE_BYTES = 8 * 10**9
MAX_ZIP_BYTES = 200 * 10**9
MAX_ROWS = 1_000_000
MAX_CELLS = 50_000_000
MAX_TABLE_BYTES = 10**9


def check_pixels(name: str, *sides: int) -> None:
    """Refuse an image, or a volume, by the size that its header states."""
    count = 1
    for side in sides:
        count *= int(side)
    if count > MAX_PIXELS:
        raise too_many_pixels(name, " × ".join(f"{side:,}" for side in sides))


def too_many_pixels(name: str, size: str) -> LimitError:
    return LimitError(
        f"{name} is {size} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels. "
        "Export smaller regions and import those."
    )
