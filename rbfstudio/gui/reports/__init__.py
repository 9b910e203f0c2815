"""What the window tells about models: the inspector and the tabs of the bottom dock."""
