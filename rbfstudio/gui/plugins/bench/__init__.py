"""The bench, where a plugin is plotted, checked and ranked."""
