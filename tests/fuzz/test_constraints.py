import math
import os
import random

from rbfstudio.errors import StudioError
from rbfstudio.explore.expressions import parse_constraint

CASES = 25 * int(os.environ.get("RBFSTUDIO_FUZZ_CASES", "200"))
NAMES = ["a", "b", "a-b", "fly ash (kg)", "P(<=50K)", "2020", "ß", "(", "'", "İ"]
SOUND = ["a >= 60", "1 <= a + b <= 2", "fly ash (kg) <= 0.5 * ( a - b )", "`2020` / 4 = - 3", "P(<=50K) < .5"]
PIECES = [
    *NAMES,
    *"+-*/()<>=`'\",.;:!%^[]{}\\ \t\n\0\x1b\ud800²٣≤−",
    *("0", "1", "1e308", "1e-320", "9" * 400, "nan", "inf", "0x10", "1_0", "<=", "**", "and", "lambda:", "__class__"),
    *("__import__('os')", "(" * 500, "-" * 500, "a+" * 500, "x" * 3000),
]


def test_every_damaged_constraint_is_parsed_or_gets_a_clear_error():
    n_parsed = 0
    for number in range(CASES):
        rng = random.Random(number)
        words = rng.choice(SOUND).split()
        for _ in range(rng.choice([1, 1, 2, 5])):
            start = rng.randint(0, len(words))
            words[start : start + rng.randint(0, 1)] = rng.choices(PIECES, k=rng.randint(0, 2))
        text = rng.choice(["", " "]).join(words)
        try:
            constraint = parse_constraint(text, NAMES)
        except StudioError as error:
            assert len(str(error)) < 400 and str(error).isprintable(), ascii(text)
            continue
        n_parsed += 1
        terms = constraint.expression.terms
        assert terms and set(terms) <= set(NAMES) and constraint.low <= constraint.high, ascii(text)
        assert math.isfinite(constraint.shortfall(dict.fromkeys(NAMES, 1.0))), ascii(text)
    assert CASES / 20 < n_parsed < CASES / 2
