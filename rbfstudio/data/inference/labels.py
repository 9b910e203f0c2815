"""The labels of a category: which spellings mean the same, and which mean that the cell is missing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping

SPREADSHEET_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
_ALWAYS_MISSING = SPREADSHEET_ERRORS | {"?", "??", "n/a", "n.a.", "n.a", "<na>", "nan", "null", "(null)", "\\n"}
_PUNCTUATION = frozenset({"-", "--", "---", "–", "—", ".", "..", "...", "…"})
_SHORT_WORDS = frozenset({"no", "ok", "si", "sí", "ja", "on", "up"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_REGIONS = frozenset({"apac", "emea", "latam", "mena", "eur", "row", "asia", "europe", "africa", "oceania"})

_MAX_LABELS_WITH_INITIALS = 3
"""A column with a pair of `_INITIALS`, such as M and F, and no more labels than this, holds abbreviated words."""

_MIN_WORD_LETTERS = 4
"""A label with this many letters is a word, and not a symbol such as `Co` or `mW` whose letter case matters."""


def label_key(label: str) -> str:
    """Normalise a label, so that all its spellings give the same key.

    `TRUE` matches `true` and `1`, and `2.0` matches `2`, but the genotype `Aa` does not match `AA`.
    """
    text = " ".join(unicodedata.normalize("NFC", label).split())
    if integer := re.fullmatch(r"(?:\+|(-))?0*([0-9]+)(?:\.0*)?", text):
        sign, digits = integer.groups("")
        return sign + digits  # It stays text, because a float would lose the end of a long code.
    if re.fullmatch(r"[-+]?[0-9]*\.[0-9]+(?:[eE]-[0-9]+)?|[-+]?[0-9]+[eE]-[0-9]+", text):
        return f"{float(text):.7g}"  # Only these digits survive float32.
    if re.fullmatch(r"(?i)(?:([a-z])\1)+", text):
        return text  # This is a genotype, in which letter case has a meaning.
    return {"true": "1", "false": "0"}.get(text.casefold(), text.casefold())


def ignores_case(label: str) -> bool:
    """Return whether the label still matches when it is written in another letter case."""
    return label_key(label.upper()) == label_key(label.lower())


def find_spelling_variants(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each variant spelling of a label to its most frequent spelling, given each label's number of rows."""
    groups = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        text = " ".join(unicodedata.normalize("NFC", label).split())
        groups[text.casefold() if ignores_case(text) else text].append(label)
    candidates = {key: labels for key, labels in groups.items() if len(labels) > 1 and not _is_case_deliberate(labels)}

    # One clear example shows that the column was typed without regard to case, which decides the doubtful ones too.
    has_clear_example = any(_is_case_meaningless(key, labels) for key, labels in candidates.items())
    holds_initials = len(groups) <= _MAX_LABELS_WITH_INITIALS and any(pair <= groups.keys() for pair in _INITIALS)
    variants: dict[str, str] = {}
    for key, labels in candidates.items():
        differ_only_in_spaces = len({"".join(label.split()) for label in labels}) == 1
        is_rating = len(key) >= 3 and len(set(filter(str.isalpha, key))) == 1  # `AAA` and `Aaa` are different ratings.
        if (has_clear_example or holds_initials or differ_only_in_spaces) and not is_rating:
            variants |= dict.fromkeys(labels[1:], labels[0])
    return variants


def _is_case_deliberate(spellings: list[str]) -> bool:
    """Return whether two spellings mix their cases in different ways, as `MBps` and `Mbps`, or `aB` and `Ab`, do."""
    mixed = {" ".join(label.split()) for label in spellings if not (label.islower() or label.isupper())}
    return len(mixed) > 1 and any(label not in (label.title(), label.capitalize()) for label in mixed)


def _is_case_meaningless(key: str, spellings: list[str]) -> bool:
    """Return whether these surely spell one word. `Co` and `CO`, `mW` and `MW`, or `a` and `A` may not."""
    spellings = [label.strip() for label in spellings]
    letters = [letter for letter in key if letter.isalpha()]
    if len(set(spellings)) == 1 or len(set(letters)) < 2:
        return False
    if len(letters) >= _MIN_WORD_LETTERS:
        return True
    if len(letters) == 3 or key in _SHORT_WORDS:
        return all(label.islower() or label.isupper() or label.istitle() for label in spellings)
    return any(map(str.islower, spellings)) and any(map(str.isupper, spellings))


def find_missing_labels(labels: Collection[str]) -> list[str]:
    """Find which of a column's distinct labels stand for a missing value. `NA` and `-` depend on the other labels."""
    keys = {label: label.strip().casefold() for label in labels}
    others = [label.strip() for label, key in keys.items() if key not in _ALWAYS_MISSING | _PUNCTUATION | {"na"}]
    if len(others) < 2:  # With one other label, whether the cell has a value is all that the column says.
        return []
    markers = set(_ALWAYS_MISSING)
    if all(any(map(str.isalnum, label)) for label in others):  # Next to a label such as `+`, a dash is a minus.
        markers |= _PUNCTUATION
    if 2 * sum(map(_is_short_code, others)) < len(others) or "north america" in keys.values():
        markers.add("na")
    # With only a capital first letter, `Na` is sodium and `Null` is an allele.
    return sorted(label for label, key in keys.items() if key in markers and label.strip() not in ("Na", "Null"))


def _is_short_code(label: str) -> bool:
    """Return whether `NA` could be a real label next to this one, as next to the region `EU` or the element `Cl`."""
    key = label.casefold()
    return key in _REGIONS or (len(key) == 2 and key.isalpha() and key not in _SHORT_WORDS and ignores_case(label))
