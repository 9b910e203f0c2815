"""What Best settings and Next runs share: the goal form, the button that searches, and a chart of points."""
