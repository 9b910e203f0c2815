"""The panel that shows the selected unit or row in numbers."""
