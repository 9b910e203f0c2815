"""The network diagram. Nodes for which there is no room are grouped with their neighbours."""
