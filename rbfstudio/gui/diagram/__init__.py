"""The network as a diagram, which groups what it has no room for."""
