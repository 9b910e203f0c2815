import pytest

from rbfstudio.project.quoting import quote_for_shell


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("--no-balanced", "--no-balanced"),
        (r"C:\data\plant.csv", r"C:\data\plant.csv"),
        (r"C:\My data\Ann's plant.csv", '"C:\\My data\\Ann\'s plant.csv"'),
        ("kmeans:runs=2,steps=3", '"kmeans:runs=2,steps=3"'),
        ("R&D (cost)", '"R&D (cost)"'),
        ("-0.5", '"-0.5"'),
        ("", '""'),
        ("Ann's $(price)", "'Ann''s $(price)'"),
        ("Ann’s 5%", "'Ann’’s 5%'"),
    ],
)
def test_a_word_stays_text_on_windows(word, quoted):
    assert quote_for_shell(word, "win32") == quoted


def test_other_systems_get_posix_quotes():
    assert quote_for_shell("my $price", "darwin") == "'my $price'"
