"""Class folders as cases. Masks, beside their images or in a folder of their own, are never cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from pellucid.cases import Column
from pellucid.data.draft import Skipped
from pellucid.data.listing import Entry, ImageFile, Listing
from pellucid.data.names import SPLITS
from pellucid.data.trees import Tree, is_image, stem
from pellucid.data.values import tidy, words
from pellucid.errors import InputError

_NUMBERED = r"(?:[_\-. ]?\d+)?$"
_SURELY_MASK = re.compile(rf"[_\-. ](?:mask|anno|annotation|seg|segmentation|gt){_NUMBERED}|^mask[_\-. ]")
_PERHAPS_MASK = re.compile(rf"[_\-. ](?:tumou?r|lesion|label|roi|other){_NUMBERED}")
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
    named = defaultdict(list)
    for file in pictures:
        if not _in_mask_folder(file):
            named[_place(file), stem(file.name).casefold()].append(file)
    masks, owners = set(), {}
    for file in pictures:
        name, place = stem(file.name).casefold(), _place(file)
        bases = [base for pattern in (_SURELY_MASK, _PERHAPS_MASK) if (base := pattern.sub("", name)) != name]
        bases += [name] * _in_mask_folder(file)
        images = [image for base in bases for image in named.get((place, base), ())]
        if images or _SURELY_MASK.search(name) or _in_mask_folder(file):
            masks.add(file)
            if not images:
                skipped.append(Skipped(str(file), "It is a mask, and no image of its name was found."))
            elif "other" in name[len(bases[0]) :] or owners.setdefault(images[0], file) != file:
                skipped.append(
                    Skipped(str(file), f"It is a further mask of {images[0].name}; only one is used.")
                )
    return {file: owners.get(file) for file in pictures if file not in masks}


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
    inner = {parts[wrappers + 1].casefold() for parts in folders.values() if len(parts) > wrappers + 1}
    by_patient = len(inner) >= _FOLDERS_THAT_ARE_PATIENTS and all(
        len(parts) != wrappers + 1 for parts in folders.values()
    )
    for image, mask in images.items():
        parts = folders[image][wrappers:]
        if labelled and not parts:
            listing.skipped.append(Skipped(str(image), "It is in no class folder."))
            continue
        values = {
            "split": SPLITS[part.casefold()] for part in image.parent.parts if part.casefold() in SPLITS
        }
        if parts[1:] and not by_patient:
            values["folder"] = "/".join(parts[1:])
        file = ImageFile(tree.root / image, mask and tree.root / mask)
        label, patient = parts[0] if labelled else None, parts[1] if by_patient else None
        listing.entries.append(Entry(str(image), label, patient, (file,), values))
    if labelled and images and not listing.entries:
        raise InputError(
            f"{tree.root.name} has images but no class folders. Put each class in a folder of its own, "
            "or add a manifest.csv with the columns image and label."
        )
    if by_patient and labelled:
        listing.notes.append("Each folder within a class folder was taken for one patient.")
    names = sorted({name for entry in listing.entries for name in entry.values})
    listing.columns = [Column(name, "metadata", False) for name in names]
    return listing


def _wrappers(folders: Sequence[Sequence[str]]) -> int:
    """How many levels lie above the classes. A stray picture beside a wrapper does not make it a class."""
    depth = 0
    while True:
        level = Counter(parts[depth] for parts in folders if len(parts) > depth)
        deeper = sum(len(parts) > depth + 1 for parts in folders)
        if len(level) != 1 or 2 * deeper <= level.total():
            return depth
        depth += 1
