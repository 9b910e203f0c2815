"""The middle of the window: the network diagram and the decision map."""
