import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import rbfstudio as rbf
from rbfstudio.evaluation.verdict import make_verdict
from rbfstudio.export.report import writer as report
from rbfstudio.export.report.summary import save_with_summary, summarise
from rbfstudio.export.report.svg import draw_chart
from rbfstudio.views.charts import Chart, Series, build_charts

QUICK = {"preset": "classic", "units": 6}


class Page(HTMLParser):
    """A model's report, parsed into its text, tags, attributes and plots."""

    def __init__(self, model, summary):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.source = report.render(model, summary).decode()
        self.feed(self.source)
        drawings = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", self.source, re.DOTALL)]
        self.plots = [svg for svg in drawings if not svg.get("aria-label").startswith("Profile of")]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, text):
        self.text += text


@pytest.fixture
def scored(plant):
    return rbf.train(plant, target="amount", **QUICK), rbf.cross_validate(plant, target="amount", **QUICK)


def test_it_has_the_data_recipe_score_plots_and_formula(scored, plant, tmp_path):
    model, score = scored
    plant.write_csv(tmp_path / "plant.csv")
    page = Page(model, summarise(model, score, rbf.read_table(tmp_path / "plant.csv")))
    for text in (
        "\n".join(make_verdict(score).sentences),
        score.verdict,
        score.baseline_text,
        "300 rows",
        "NE, north and south",
        "solverpinv",
        "φ =\nexp(−r2/2)",
    ):
        assert text in page.text
    assert page.text.index("nine new rows in ten") < page.text.index(score.method) < page.text.index("solverpinv")
    titles = [plot.get("aria-label") for plot in page.plots]
    assert sorted(titles) == sorted([*(chart.heading for chart in build_charts(model, score)), "The basis, gaussian"])
    assert len(titles) == 6
    actual = page.plots[titles.index("Predicted against actual")]
    dots = np.array([[float(dot.get("cx")), float(dot.get("cy"))] for dot in actual.iter("circle")])
    assert -np.corrcoef(dots.T)[0, 1] == pytest.approx(np.corrcoef(score.truth.T, score.predicted.T)[0, 1], abs=0.02)


def test_the_record_of_the_intervals_follows_the_verdict(scored):
    model, score = scored
    page = Page(model, summarise(model, score))
    section = page.text.partition("\nIntervals\n")[2].partition("\nScore\n")[0]
    assert score.coverage_text in section
    assert "promised50%70%80%90%95%99%held" in section
    assert re.findall(r"(\d+\.\d%) ± \d\.\d", section) == [f"{each.held[0]:.1%}" for each in score.intervals]
    assert page.plots[0].get("aria-label") == "How often the intervals held"
    assert "No score says how often they held" in Page(model, summarise(model)).text


def test_the_costs_and_their_curve_are_those_of_the_model(rng):
    x = rng.normal(size=(300, 2))
    y = np.where(x[:, 0] + rng.normal(size=300) > 1, "<b>ad", "good")
    model, score = rbf.train(x, y, **QUICK).with_costs({"<b>ad": 4}), rbf.cross_validate(x, y, **QUICK)
    summary, decided = summarise(model, score), score.with_costs({"<b>ad": 4})
    page = Page(model, summary)
    for text in (
        "Missing '<b>ad' costs 4",
        f"Cost {decided.headline.removeprefix('cost ')} on held-out rows",
        f"the mistakes cost {decided.cost:.2f} a row",
        "in use: 20%",
    ):
        assert text in page.text
    assert "<b>ad" not in page.source
    _, mark = next(chart for chart in summary.charts if chart.title == "Cost").series
    np.testing.assert_allclose(mark.points, [[20, decided.cost]])

    text = Page(model.with_costs({"<b>ad": 9}), replace(summary, outdated="costs")).text
    assert "Missing '<b>ad' costs 9" in text
    assert "are of the earlier costs" in text
    assert "in use: 20%" not in text


def test_a_plot_has_its_caption_and_its_marked_point():
    points = np.array([[0.0, 2], [5, 1], [10, 1.5]])
    series = Series("validation", "line", points), Series("kept: pass 5", "mark", points[1:2])
    figure = ElementTree.fromstring(draw_chart(Chart("Curve", "x", "y", series, caption="Lower <is> better.")))
    assert {"Lower <is> better.", "kept: pass 5"} <= set(figure.itertext())
    (ring,) = figure.iter("circle")
    assert f"L{ring.get('cx')} {ring.get('cy')}L" in figure.find(".//path[@class='line']").get("d")


def test_names_stay_text_and_nothing_is_fetched(graded):
    name, label = '<script src="x">', "</svg><img src=x onerror=y>"
    table = graded.with_columns(graded["grade"].replace("low", label)).rename({"flow": name, "grade": "</title><a>"})
    settings = {"target": "</title><a>", **QUICK}
    model = rbf.train(table, **settings)
    page = Page(model, summarise(model, rbf.cross_validate(table, **settings)))
    assert all(text in page.text for text in (name, label, "Model of </title><a>"))
    assert not page.tags & {"script", "img", "a", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert not re.search(r"url\(|@import|://", page.source)


def test_it_claims_no_score_that_the_network_did_not_earn(scored, plant, graded):
    model, score = scored
    for summary in (summarise(model), summarise(model, score, edited=True)):
        text = Page(model, summary).text
        assert "has no held-out score" in text
        assert score.headline not in text
    assert "may include some that it learned from" in Page(model, summarise(model, rbf.evaluate(model, plant))).text
    assert "The data changed after" in Page(model, summarise(model, score, outdated="data")).text
    with pytest.raises(rbf.StudioError, match="not of this model"):
        summarise(rbf.train(graded, target="grade", **QUICK), score)


def test_a_saved_model_keeps_its_score_for_itself_alone(scored, plant, tmp_path):
    model, score = scored
    save_with_summary(model, summarise(model, score), path := tmp_path / "m.rbf")
    loaded = rbf.load(path)
    assert Page(loaded, summarise(loaded, source=path)).source == Page(model, summarise(model, score)).source
    assert not summarise(rbf.train(plant, target="amount", seed=1, **QUICK), source=path).details
    dots = summarise(loaded, source=path).charts[0].series[1].points
    assert np.isin(dots[:, 0], score.truth).mean() < 0.05


def test_it_describes_groups_curves_derived_inputs_and_the_link(rich_model):
    model, _ = rich_model()
    page = Page(model, summarise(model))
    first, second, _ = model.target.names
    ramped = len(set(model.network.hidden.groups[0].curves.inputs))
    for text in (
        "'age is missing'",
        f"15gaussianalong 3 directions, mixed from 12 curves of {ramped} inputs (12 level beyond a bound){first}",
        "along 3 curves of 2 inputs (2 level beyond a bound, 2 bent by asinh); each unit uses 1 of the 3every output",
        f"'{first}' was learned as a logarithm: its prediction is the exponential of that sum, minus 2.",
        f"A prediction of '{second}' is never below 0.",
    ):
        assert text in page.text
    assert [plot.get("aria-label") for plot in page.plots] == [
        f"The basis, {basis.method}" for basis in model.network.hidden.bases
    ]
    assert len(page.plots) == 3
    assert not re.search(r"(?i)\b(inf|nan|none)\b|∞|e\+300|a rare one", page.text.partition("Score")[2])
