"""What the window and the report show, as plain data. Nothing here draws or imports Qt.

To add a view:

1. Add a module here that computes what the view shows, and returns it as a frozen dataclass of arrays and strings.
   Most views start from a `Scene` (`scene.py`), which holds the rows and the model. `matrices.py` is an example.
2. Add a widget under `gui/` that draws that data. For a tab beside the map, subclass `View` in `gui/network/`, as
   `activations.py` does, and list the subclass in `gui/network/tabs.py`.

A plot of a model's score needs no new widget. Add a `Chart` in `charts.py`, and the window and the report draw it.
"""
