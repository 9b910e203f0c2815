"""What a column's name suggests about it. Each pattern is matched against the whole of a name's `words`."""

import re
from functools import lru_cache

# The surest first.
TARGETS = "target", "y", "class|classes|label|labels", "outcome|response|output|diagnosis|survived|species"
IDENTIFIER = (
    r"(.* )?(id|uuid|guid|identifier)( no| number)?|id .*|unnamed 0|row ?names?"
    r"|(.* )?(account|case|code|customer|invoice|order|patient|phone|record|sample|serial|ticket) (no|nr|number)"
)
RUN_ORDER = (
    r"(std|standard|run|random|trial|test|experiment|exp) ?(order|seq|sequence)( no)?"
    r"|(std|run|trial|experiment|expt?)( no| nr| num| number)?"
)
POINT_TYPE = r"(pt|point) type|cent(er|re) (pt|point)"
_SUBJECTS = (
    "patient|patno|ptno|pid|subject|subj|participant|individual|volunteer|respondent|donor|proband|paciente|sujet"
    "|sujeto|student|customer|client|user|employee|driver|player|athlete|speaker|writer|person|animal|mouse|rat|cow"
    "|dog|pig|horse|sheep|bird|chick|specimen|mrn|usubjid|subjid"
)
SUBJECT = rf"{_SUBJECTS}|name|full name"
SUBJECT_CODE = rf"id|({_SUBJECTS}|child|infant|fish|household|family) ?(id|no|nr|num|number|code|name|key|identifier)"
# An identifier of one of these stands for a lasting kind of thing, which new rows will have too.
KINDS_OF_THING = (
    r".*\b(store|shop|branch|product|item|sku|article|brand|model|category|type|class|label|group|status|region|city"
    r"|country|state|area|zone|zip|postal|location|site|station|dept|department|source|channel|supplier|vendor"
    r"|treatment|condition|variety|method|plan|program|campaign|route|recipe|formula|material|grade|"
    r"level|month|day|week|year|hour|time|season|weather|diagnosis|disposition)\b.*"
)
CALENDAR = (
    r"(date|datetime|timestamp|time stamp|year|quarter|month|week|day|period|jahr|woche|tag|datum|année|jour|año|fecha)"
    r"( no| number| index)?"
)
DATE_PARTS = {"year|yr|jahr": 372 * 24, "month|mnth|monat": 31 * 24, "day|tag": 24, "hour|hr|stunde": 1}
"""The columns that a date may be split into, each with at least the hours of its unit."""

CLOCK = r"(t|time|time ?step|step|hour|minute|second|epoch|elapsed|elapsed time|zeit)( (s|sec|ms|min|h|hr|d))?"
BIRTH = r".*\b(birth|birthday|birthdate|born|dob)\b.*"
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
