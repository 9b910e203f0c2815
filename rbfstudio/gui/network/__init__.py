"""The views under the diagram: the map, the hidden space and the activations."""
