import pytest

from pellucid.cases import Case, CaseSet, Column
from pellucid.errors import InputError
from pellucid.methods.semantic.records import read_entries, unknown_words
from pellucid.methods.semantic.settings import Settings
from pellucid.methods.semantic.vocabulary import load_vocabulary, tokens
from pellucid.pixels import MemoryPixels


def concept_of(vocabulary, name):
    return next(concept for concept in vocabulary.concepts if concept.name == name)


def word_for(name, entry, extension=""):
    vocabulary = load_vocabulary(extension)
    concept = concept_of(vocabulary, name)
    word = vocabulary.interpret(concept, entry)
    return None if word is None else concept.word(word)


def table(columns, *rows):
    cases = [Case(str(number), values=row) for number, row in enumerate(rows)]
    return CaseSet(cases, columns, MemoryPixels())


@pytest.mark.parametrize(
    ("name", "entry", "word"),
    [
        ("shape", " OVAL ", "regular"),
        ("shape", "Round- Irregular ", "irregular"),
        ("shape", "LOBULATED-LYMPH_NODE", "regular"),
        ("margin", "Speculated", "spiculated"),
        ("margin", "ILL_DEFINED", "indistinct"),
        ("margin", "not circumscribed - spiculated&indistinct", "spiculated"),
        ("margin", "not circumscribed", "not circumscribed"),
        ("margin", "not spiculated", None),
        ("margin", "fuzzy", None),
        ("texture", "complex cystic/solid", "heterogeneous"),
        ("density", 3.0, "C"),
        ("density", "ACR d", "D"),
        ("density", 7.0, None),
        ("age", 24.9, "under 25"),
        ("age", 25.0, "25 to 49"),
        ("age", "74", "50 to 74"),
        ("age", 75.0, "75 or over"),
        ("age", -1.0, None),
        ("age", "nan", None),
    ],
)
def test_entries_are_read_as_words(name, entry, word):
    assert word_for(name, entry) == word


def test_no_shipped_synonym_means_two_words_of_a_concept():
    for concept in load_vocabulary().concepts:
        phrases = [tokens(each) for word, group in concept.words.items() for each in (word, *group)]
        assert len(phrases) == len(set(phrases)), concept.name


def test_a_users_file_adds_synonyms_words_and_concepts():
    extension = """
        [concepts.margin.words]
        indistinct = ["fuzzy", "lobulated"]
        [concepts.shape.words]
        regular = []
        lobulated = []
        irregular = []
        [concepts.palpable]
        source = "record"
        words = { no = [], yes = ["felt"] }
    """
    assert [word_for("margin", each, extension) for each in ("Fuzzy", "lobulated", "ill-defined")] == [
        "indistinct"
    ] * 3
    assert word_for("shape", "oval-lobulated", extension) == "lobulated"
    assert word_for("shape", "irregular-lobulated", extension) == "irregular"
    assert word_for("palpable", "felt", extension) == "yes"
    assert word_for("margin", "fuzzy") is None


@pytest.mark.parametrize(
    ("extension", "message"),
    [
        ("[concepts", "not a TOML file"),
        ("concepts = 3", "must be tables"),
        ("colours = []", "colours"),
        ("[concepts.pain]\nwords = {no = [], yes = []}", "concepts.pain.source"),
        ("[concepts.pain]\nsource = 'record'\nwords = {no = []}", "two words"),
        ("[concepts.shape.words]\nregular = 'oval'", "concepts.shape.words.regular"),
        ("[concepts.age]\ncuts = [40]", "one fewer than its words"),
        ("[concepts.halo]\ndescriptors = ['glow']", "'glow' is not among"),
    ],
)
def test_a_bad_vocabulary_is_refused_with_the_settings(extension, message):
    with pytest.raises(InputError, match=message):
        Settings.parse({"vocabulary": extension})


def test_unknown_words_are_counted_and_missing_ones_are_not():
    entries = ["fuzzy", "fuzzy", "_", "not available", "obscured"]
    cases = table([Column("Mass_Margins", "feature", False)], *({"Mass_Margins": each} for each in entries))
    assert unknown_words(load_vocabulary(), cases) == [("Mass_Margins", "fuzzy", 2)]


def test_the_most_suspicious_modality_counts_and_other_roles_are_never_read():
    columns = [Column(f"Mass shape ({name})", "feature", False, name) for name in ("DM", "CESM")]
    rows = [
        {"Mass shape (DM)": "irregular", "Mass shape (CESM)": "oval"},
        {"Mass shape (CESM)": "oval"},
        {"shape": "irregular"},
    ]
    vocabulary = load_vocabulary()
    cases = table([*columns, Column("shape", "leak", False)], *rows)
    assert read_entries(vocabulary, concept_of(vocabulary, "shape"), cases).words.tolist() == [1, 0, -1]
