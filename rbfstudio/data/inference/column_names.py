"""Regular expressions that guess what a column holds from its name. Each must match the whole normalised name."""

import re
from functools import lru_cache

TARGET_PATTERNS = "target", "y", "class|classes|label|labels", "outcome|response|output|diagnosis|survived|species"
"""Names of a target, with the most certain first."""

IDENTIFIER_PATTERN = (
    r"(.* )?(id|uuid|guid|identifier)( no| number)?|id .*|unnamed 0|row ?names?"
    r"|(.* )?(account|case|code|customer|invoice|order|patient|phone|record|sample|serial|ticket) (no|nr|number)"
)

# Design-of-experiments programs add these two columns next to the factors.
RUN_ORDER_PATTERN = (
    r"(std|standard|run|random|trial|test|experiment|exp) ?(order|seq|sequence)( no)?"
    r"|(std|run|trial|experiment|expt?)( no| nr| num| number)?"
)
POINT_TYPE_PATTERN = r"(pt|point) type|cent(er|re) (pt|point)"

_SUBJECT_WORDS = (
    "patient|patno|ptno|pid|subject|subj|participant|individual|volunteer|respondent|donor|proband|paciente|sujet"
    "|sujeto|student|customer|client|user|employee|driver|player|athlete|speaker|writer|person|animal|mouse|rat|cow"
    "|dog|pig|horse|sheep|bird|chick|specimen|mrn|usubjid|subjid"
)
SUBJECT_PATTERN = rf"{_SUBJECT_WORDS}|name|full name"
SUBJECT_CODE_PATTERN = (
    rf"id|({_SUBJECT_WORDS}|child|infant|fish|household|family) ?(id|no|nr|num|number|code|name|key|identifier)"
)

STABLE_CATEGORY_PATTERN = (
    r".*\b(store|shop|branch|product|item|sku|article|brand|model|category|type|class|label|group|status|region|city"
    r"|country|state|area|zone|zip|postal|location|site|station|dept|department|source|channel|supplier|vendor"
    r"|treatment|condition|variety|method|plan|program|campaign|route|recipe|formula|material|grade|"
    r"level|month|day|week|year|hour|time|season|weather|diagnosis|disposition)\b.*"
)
"""Names such as `store_id`, whose values will occur in new rows too. Such a column is an input, and not a subject."""

CALENDAR_PATTERN = (
    r"(date|datetime|timestamp|time stamp|year|quarter|month|week|day|period|jahr|woche|tag|datum|année|jour|año|fecha)"
    r"( no| number| index)?"
)
DATE_PARTS = {"year|yr|jahr": 372 * 24, "month|mnth|monat": 31 * 24, "day|tag": 24, "hour|hr|stunde": 1}
"""The columns that a date may be split into, each with an upper bound on the hours in its unit."""

ELAPSED_TIME_PATTERN = (
    r"(t|time|time ?step|step|hour|minute|second|epoch|elapsed|elapsed time|zeit)( (s|sec|ms|min|h|hr|d))?"
)
BIRTH_PATTERN = r".*\b(birth|birthday|birthdate|born|dob)\b.*"
ROW_NUMBER_PATTERN = r"|(.* )?(index|idx|row|obs|no|nr|num|number|sample|case|record)"
QUANTITY_PATTERN = (
    r"[a-z]( \d+)?|(.* )?(age|cycle|day|depth|distance|dose|epoch|hour|input|length|level|load|minute|month|period"
    r"|position|pressure|second|size|speed|step|temp|temperature|time|week|weight|year)s?( .*)?"
)
CLASS_PATTERN = r"(.* )?(class|classes|label|category|type|group|cluster|digit|species)( id| code)?"
AMOUNT_PATTERN = r"(.* )?(count|counts|cnt|total|amount|quantity|qty|age|price)|(n|num|number|no) .+"


def name_matches(name: str, pattern: str) -> bool:
    """Return whether a column's name, once normalised, matches one of this module's patterns."""
    return re.fullmatch(pattern, normalise_name(name)) is not None


@lru_cache(4096)
def normalise_name(name: str) -> str:
    """Split a name into lower-case words: both `PassengerId` and `passenger_id` become `passenger id`."""
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", without_camel_case.lower()))


def default_column_name(position: int) -> str:
    """Return the default name for a column that has none. Position 0 gives `column 1`."""
    return f"column {position + 1}"
