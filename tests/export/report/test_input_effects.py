import polars as pl

import rbfstudio as rbf


def read_section(model, tmp_path):
    rbf.export_model(model, tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8").split("What the inputs do")[1].split("<h2>")[0]


def test_the_report_has_the_shares_and_a_profile_of_each_input(plant, tmp_path):
    model = rbf.train(plant, preset="quick", units=30)
    section, shares = read_section(model, tmp_path), rbf.sensitivity(model)
    for name, total in shares.total.items():
        assert f">{total:.1%}<" in section and f'aria-label="Profile of {name}"' in section
    assert section.count("<polygon") == 2 and ">north<" in section


def test_names_and_levels_stay_text(graded, tmp_path):
    frame = graded.rename({"heat": "<b>heat"}).with_columns(pl.col("site").replace("NE", "<i>NE"))
    section = read_section(rbf.train(frame, preset="quick", units=30), tmp_path)
    assert "&lt;b&gt;heat" in section and "&lt;i&gt;NE" in section and "<h3>P(low)</h3>" in section
    assert "<b>" not in section and "<i>" not in section
