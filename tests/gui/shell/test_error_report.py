"""The report of an unexpected exception."""

import sys

import pytest
from PySide6.QtWidgets import QApplication

from rbfstudio.project.state import State


@pytest.mark.parametrize("where", ["worker", "window"])
def test_an_unexpected_exception_gives_a_report_and_loses_nothing(user, monkeypatch, where):
    def fail(*_):
        raise ZeroDivisionError("<b>oops</b>")

    error_report = user.window.error_report
    user.type_over(0, 0, "40")
    before = user.studio.state
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", error_report.handle_exception)
        patch.setattr(State if where == "worker" else user.studio, "train", fail)
        user.press("train")
    user.click(error_report.copy_button)
    assert error_report.text.text().endswith("ZeroDivisionError: <b>oops</b>")
    assert "in fail" in QApplication.clipboard().text()
    assert user.studio.state is before
    user.press("train")
    assert user.studio.state.run is not before.run
