"""Exporting the model from the window."""

import html
import runpy


def export(user, path, suffix=None):
    user.will_answer(path)
    user.press(f"export {suffix or path.suffix}")


def test_every_format_is_exported_from_the_menu(user, tmp_path):
    for suffix in user.window.exports.formats:
        path = tmp_path / f"m{suffix}"
        export(user, path)
        assert user.message.startswith(f"Saved {path}.")
    model, rows = user.studio.state.model, user.frame.head(20)
    assert runpy.run_path(tmp_path / "m.py")["predict"](rows).tolist() == model.predict(rows).tolist()
    assert html.escape(user.studio.state.run.verdict.quality) in (tmp_path / "m.html").read_text(encoding="utf-8")


def test_another_suffix_gets_the_right_one_added(user, tmp_path):
    export(user, tmp_path / "m.v2", ".c")
    assert "rbf_predict" in (tmp_path / "m.v2.c").read_text(encoding="utf-8")


def test_a_model_saved_alone_keeps_its_score_for_the_report(user, tmp_path):
    verdict = html.escape(user.studio.state.run.verdict.quality)
    user.window.storage.save_model(tmp_path / "alone.rbf")
    user.wait()
    user.open(tmp_path / "alone.rbf")
    assert user.frame.is_empty()
    export(user, tmp_path / "m.html")
    assert verdict in (tmp_path / "m.html").read_text(encoding="utf-8")
