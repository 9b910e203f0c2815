"""What the map and the hidden space are drawn with: the plot, its axes, its layers, its labels and its key."""
