"""The window's commands, with their texts, shortcuts and icons. Add a command to the file of its menu."""
