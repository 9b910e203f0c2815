"""What a column's name suggests about it. Each pattern is matched against the whole of a name's `words`."""

import re
from functools import lru_cache

# The surest first.
TARGETS = "target", "y", "class|classes|label|labels", "outcome|response|output|diagnosis|survived|species"
IDENTIFIER = (
    r"(.* )?(id|uuid|guid|identifier)( no| number)?|id .*|unnamed 0|row ?names?"
    r"|(.* )?(account|case|code|customer|invoice|order|patient|phone|record|sample|serial|ticket) (no|nr|number)"
)
COUNTER = r"|(.* )?(index|idx|row|obs|no|nr|num|number|sample|case|record)"
QUANTITY = (
    r"[a-z]( \d+)?|(.* )?(age|cycle|day|depth|distance|dose|epoch|hour|input|length|level|load|minute|month|period"
    r"|position|pressure|second|size|speed|step|temp|temperature|time|week|weight|year)s?( .*)?"
)
CLASSES = r"(.* )?(class|classes|label|category|type|group|cluster|digit|species)( id| code)?"
COUNTS = r"(.* )?(count|counts|cnt|total|amount|quantity|qty|age|price)|(n|num|number|no) .+"


def suggests(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, words(name)) is not None


@lru_cache(4096)
def words(name: str) -> str:
    """`PassengerId` and `passenger_id` as `passenger id`."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def unnamed(position: int) -> str:
    """The name of a column that has none, by its position from 0."""
    return f"column {position + 1}"
