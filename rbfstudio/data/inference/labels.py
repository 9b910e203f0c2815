"""The labels of a category: which spellings mean the same, and which mean that the cell is missing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping

SPREADSHEET_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
_NEVER_LABELS = SPREADSHEET_ERRORS | {"?", "??", "n/a", "n.a.", "n.a", "<na>", "nan", "null", "(null)", "\\n"}
_PUNCTUATION = frozenset({"-", "--", "---", "–", "—", ".", "..", "...", "…"})
_SHORT_WORDS = frozenset({"no", "ok", "si", "sí", "ja", "on", "up"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_REGIONS = frozenset({"apac", "emea", "latam", "mena", "eur", "row", "asia", "europe", "africa", "oceania"})


def label_key(label: str) -> str:
    """What all spellings of a label share: `TRUE` matches `true` and 1, and `2.0` matches `2`, but `Aa` is not `AA`."""
    text = " ".join(unicodedata.normalize("NFC", label).split())
    if whole := re.fullmatch(r"(?:\+|(-))?0*([0-9]+)(?:\.0*)?", text):
        return (whole[1] or "") + whole[2]  # As text, since a float would lose the end of a long code.
    if re.fullmatch(r"[-+]?[0-9]*\.[0-9]+(?:[eE]-[0-9]+)?|[-+]?[0-9]+[eE]-[0-9]+", text):
        return f"{float(text):.7g}"  # The digits that survive float32.
    if re.fullmatch(r"(?i)(?:([a-z])\1)+", text):
        return text  # A genotype, whose letter case is its meaning.
    return {"true": "1", "false": "0"}.get(text.casefold(), text.casefold())


def ignores_case(label: str) -> bool:
    """Whether the label still matches when it is written in another letter case."""
    return label_key(label.upper()) == label_key(label.lower())


def merged_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each label that is another's spelling to the commonest spelling, given each label's number of rows."""
    groups = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        text = " ".join(unicodedata.normalize("NFC", label).split())
        groups[text.casefold() if ignores_case(text) else text].append(label)
    variants = {key: labels for key, labels in groups.items() if len(labels) > 1 and not _case_is_deliberate(labels)}
    # One plain case shows that the column was typed without care, and so settles the doubtful ones.
    careless = any(_is_one_word(key, labels) for key, labels in variants.items())
    careless = careless or any(initials <= groups.keys() and len(groups) <= 3 for initials in _INITIALS)
    return {
        label: labels[0]
        for key, labels in variants.items()
        if careless or len({"".join(label.split()) for label in labels}) == 1
        for label in labels[1:]
        if len(set(filter(str.isalpha, key))) != 1 or len(key) < 3
    }


def _case_is_deliberate(spellings: list[str]) -> bool:
    """Whether two spellings mix their cases in different ways, as `MBps` and `Mbps`, or `aB` and `Ab`, do."""
    mixed = {" ".join(label.split()) for label in spellings if not (label.islower() or label.isupper())}
    return len(mixed) > 1 and any(label not in (label.title(), label.capitalize()) for label in mixed)


def _is_one_word(key: str, spellings: list[str]) -> bool:
    """Whether letter case surely means nothing here. It may in `Co` and `CO`, `mW` and `MW`, or `a` and `A`."""
    spellings = [label.strip() for label in spellings]
    letters = [letter for letter in key if letter.isalpha()]
    if len(set(spellings)) == 1 or len(set(letters)) < 2:
        return False
    if len(letters) >= 4:
        return True
    if len(letters) == 3 or key in _SHORT_WORDS:
        return all(label.islower() or label.isupper() or label.istitle() for label in spellings)
    return any(map(str.islower, spellings)) and any(map(str.isupper, spellings))


def missing_labels(labels: Collection[str]) -> list[str]:
    """Those of a column's labels that stand for a missing cell."""
    keys = {label: label.strip().casefold() for label in labels}
    others = [label.strip() for label, key in keys.items() if key not in _NEVER_LABELS | _PUNCTUATION | {"na"}]
    if len(others) < 2:  # Beside one label, whether the cell is filled is all that the column says.
        return []
    marks = set(_NEVER_LABELS)
    if all(any(map(str.isalnum, label)) for label in others):  # Beside `+`, a dash is a minus.
        marks |= _PUNCTUATION
    if 2 * sum(map(_is_short_code, others)) < len(others) or "north america" in keys.values():
        marks.add("na")
    # Written as a name, these are sodium and an allele.
    return sorted(label for label, key in keys.items() if key in marks and label.strip() not in ("Na", "Null"))


def _is_short_code(label: str) -> bool:
    """Whether `NA` belongs beside this label, as it does beside the region `EU` or the element `Cl`."""
    key = label.casefold()
    return key in _REGIONS or (len(key) == 2 and key.isalpha() and key not in _SHORT_WORDS and ignores_case(label))
