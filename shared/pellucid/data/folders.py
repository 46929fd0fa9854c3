"""Class folders as cases. Masks, beside their images or in a folder of their own, are never cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from pellucid.cases import Column
from pellucid.data.draft import Skipped
from pellucid.data.images import read_image
from pellucid.data.listing import Entry, ImageFile, Listing
from pellucid.data.masks import is_two_tone
from pellucid.data.names import DIAGNOSES, SPLITS
from pellucid.data.trees import IMAGE_SUFFIX, Tree, is_dicom, is_image, stem
from pellucid.data.values import tidy, words
from pellucid.errors import InputError

_SURELY_MASK = re.compile(
    r"(?:^|[_\-. ])(?:masks?|anno|annotation|seg|segmentation|gt)(?:[_\-. ]?\d{1,2})?$|^mask[_\-. ]"
)
_LAST_WORD = re.compile(r"[_\-. ][^\W\d_]+(?:[_\-. ]?\d{1,2})?$")
_IMAGE_WORD = re.compile(r"(?:^|[_\-. ])(?:image|img)$|^(?:image|img)[_\-. ]")
_VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd")
_MAGNIFICATION = re.compile(r"x?[\d.]+ ?x|x\d+")
_MASK_FOLDERS = frozenset(
    [
        "mask",
        "masks",
        "label",
        "labels",
        "annotation",
        "annotations",
        "segmentation",
        "segmentations",
        "gt",
        "ground truth",
    ]
)
_IMAGE_FOLDERS = frozenset(["image", "images", "img", "imgs"])
_FOLDERS_THAT_ARE_PATIENTS = 5


def images_with_masks(tree: Tree, skipped: list[Skipped]) -> dict[PurePosixPath, PurePosixPath | None]:
    """Each image of the tree with its mask. Every other file is added to `skipped`."""
    pictures = []
    for file in tree.files:
        if is_image(tree.root / file):
            pictures.append(file)
        else:
            skipped.append(Skipped(str(file), "It is not an image."))
    masks = [file for file in pictures if _in_mask_folder(file) or _SURELY_MASK.search(_name(file))]
    images = _with_series(tree, sorted(set(pictures) - set(masks)), masks)
    named = defaultdict(list)
    for image in images:
        for name in {_name(image), _IMAGE_WORD.sub("", _name(image)), None}:
            named[_place(image), name].append(image)
        if (inside := _place(image / "mask")) != _place(image) and not IMAGE_SUFFIX.search(image.name):
            named[inside, None].append(image)  # a series may hold its own mask

    def partners(mask: PurePosixPath, *names: str | None) -> list[PurePosixPath]:
        groups = ([each for each in named.get((_place(mask), name), ()) if each != mask] for name in names)
        return next(filter(None, groups), [])

    owners = {mask: partners(mask, _SURELY_MASK.sub("", _name(mask)) or None, _name(mask)) for mask in masks}
    for file in images:  # a.png beside a.jpg, or a_tumor.png beside a.png, may be either: its pixels tell
        found = partners(file, _name(file), _LAST_WORD.sub("", _name(file)))
        if found and _looks_like_mask(tree, file):
            owners[file] = found
    result: dict[PurePosixPath, PurePosixPath | None] = {
        image: None for image in images if image not in owners
    }
    for mask in sorted(owners, key=lambda file: ("other" in _name(file), len(_name(file)), file)):
        found = [image for image in owners[mask] if image in result]
        if len(found) != 1:
            skipped.append(Skipped(str(mask), "It is a mask, and no single image of its name was found."))
        elif result[found[0]]:
            skipped.append(Skipped(str(mask), f"It is a further mask of {found[0].name}; only one is used."))
        else:
            result[found[0]] = mask
    return result


def _name(file: PurePosixPath) -> str:
    return stem(file.name).casefold()


def _looks_like_mask(tree: Tree, file: PurePosixPath) -> bool:
    try:
        return is_two_tone(read_image(tree.root / file))
    except InputError:
        return False  # it is named when it is read as an image


def _with_series(tree: Tree, images: list[PurePosixPath], masks: list[PurePosixPath]) -> list[PurePosixPath]:
    """A folder of DICOM files is one image if a volume's mask in or beside it bears its name or none."""
    wanted = {
        (_place(mask), _SURELY_MASK.sub("", _name(mask)))
        for mask in masks
        if mask.name.lower().endswith(_VOLUME_SUFFIXES)
    }

    def whole(image: PurePosixPath) -> PurePosixPath:
        folder = image.parent
        has_mask = wanted & {(_place(folder), _name(folder)), (_place(folder), ""), (_place(image), "")}
        return folder if has_mask and folder.parts and is_dicom(tree.root / image) else image

    return list(dict.fromkeys(map(whole, images)))


def _in_mask_folder(file: PurePosixPath) -> bool:
    return any(words(part) in _MASK_FOLDERS for part in file.parent.parts)


def _place(file: PurePosixPath) -> tuple[str, ...]:
    """The folders that say something about the case."""
    return tuple(
        tidy(part) for part in file.parent.parts if words(part) not in _MASK_FOLDERS | _IMAGE_FOLDERS
    )


def list_folders(tree: Tree, labelled: bool) -> Listing:
    listing = Listing("class folders" if labelled else "images")
    images = images_with_masks(tree, listing.skipped)
    folders = {image: [part for part in _place(image) if part.casefold() not in SPLITS] for image in images}
    wrappers = _wrappers(list(folders.values()))
    folders = {image: parts[wrappers:] for image, parts in folders.items()}
    outer, inner = (
        {parts[level].casefold() for parts in folders.values() if parts[level:]} for level in (0, 1)
    )
    if inner & DIAGNOSES and not outer & DIAGNOSES:  # classes within patients, sites or magnifications
        folders = {
            image: [*parts[1::-1], *parts[2:]] if parts[1:] else [] for image, parts in folders.items()
        }
        listing.notes.append(
            f"The inner folders ({', '.join(sorted(inner)[:6])}) were taken for the classes."
        )
        inner = outer
    # Patients are many and numbered. Subtypes have names, and magnifications are few.
    by_patient = (
        len(inner) >= _FOLDERS_THAT_ARE_PATIENTS
        and all(re.search(r"\d", name) and not _MAGNIFICATION.fullmatch(name) for name in inner)
        and all(len(parts) != 1 for parts in folders.values())
    )
    for image, mask in images.items():
        parts = folders[image]
        if labelled and not parts:
            listing.skipped.append(Skipped(str(image), "It is in no class folder."))
            continue
        split = split_of(image)
        values = {"split": split} if split else {}
        if parts[1:] and not by_patient:
            values["folder"] = "/".join(parts[1:])
        file = ImageFile(tree.root / image, tree.root / mask if mask else None)
        label, patient = parts[0] if labelled else None, parts[1] if by_patient else None
        listing.entries.append(Entry(str(image), label, patient, (file,), values))
    if labelled and images and not listing.entries:
        raise InputError(
            f"{tree.root.name} has images but no class folders. Put each class in a folder of its own, "
            "or add a manifest.csv with the columns image and label."
        )
    if by_patient and labelled:
        listing.notes.append(
            f"Each of the folders {', '.join(sorted(inner)[:3])}... was taken for one patient."
        )
    names = sorted({name for entry in listing.entries for name in entry.values})
    listing.columns = [Column(name, "metadata", False) for name in names]
    return listing


def split_of(file: PurePosixPath) -> str | None:
    """train, val or test, by the innermost folder of such a name."""
    return next(filter(None, (SPLITS.get(part.casefold()) for part in reversed(file.parent.parts))), None)


def _wrappers(folders: Sequence[Sequence[str]]) -> int:
    """How many levels lie above the classes. A stray picture beside a wrapper does not make it a class."""
    depth = 0
    while True:
        level = Counter(parts[depth] for parts in folders if len(parts) > depth)
        deeper = sum(len(parts) > depth + 1 for parts in folders)
        if len(level) != 1 or 2 * deeper <= level.total() or next(iter(level)).casefold() in DIAGNOSES:
            return depth
        depth += 1
