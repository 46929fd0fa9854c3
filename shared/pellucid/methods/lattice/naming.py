"""Users name the final model's attributes. A fold's model borrows a name where it found the same one."""

from collections import Counter
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase

from pellucid.documents import Document
from pellucid.methods.lattice.stored import LATTICE, Findings
from pellucid.methods.lattice_views.display import LatticeDisplay
from pellucid.methods.viewing import StoredRun
from pellucid.results import FINAL


def display_of(run: StoredRun, model: str = FINAL) -> LatticeDisplay:
    findings = Findings.from_document(run.findings)
    display = LatticeDisplay.load(Document.from_bytes(run.parts(model)[LATTICE]))
    given = [run.names.get(attribute.id, attribute.id) for attribute in findings.attributes]
    uses = Counter(given)
    final = [
        name if uses[name] == 1 or name == attribute.id else f"{name} ({attribute.id})"
        for name, attribute in zip(given, findings.attributes, strict=True)
    ]
    if model == FINAL:
        return replace(display, names=final)
    names, letters = [], iter(ascii_uppercase + ascii_lowercase)
    for place, (own, match) in enumerate(zip(display.names, findings.matches[model], strict=True)):
        is_column = display.scaled(place) is not None
        if match is None:
            # Lettered, since its number means another attribute in the final model.
            names.append(own if is_column else f"unmatched {own.split()[0]} {next(letters)}")
        elif is_column and own != findings.attributes[match].id:
            names.append(own)  # cut elsewhere in this fold, so the final model's name might be untrue
        else:
            names.append(final[match])
    return replace(display, names=names)
