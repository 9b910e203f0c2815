import pytest

from rbfstudio.gui.plugins.bench.ranking import describe_wait


@pytest.mark.parametrize(
    ("seconds", "fraction_done", "preset", "text"),
    [
        (1, 0.5, "auto", "Ranking…"),
        (60, 0, "auto", "Ranking…"),
        (20, 0.5, "auto", "Under a minute left."),
        (60, 0.25, "quick", "About 3 minutes left."),
        (60, 0.5, "auto", "About 1 minute left. The Quick preset is far faster."),
    ],
)
def test_a_ranking_says_how_long_it_has_left(seconds, fraction_done, preset, text):
    assert describe_wait(seconds, fraction_done, preset) == text
