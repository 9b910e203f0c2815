"""What the plugin bench shows: plots and checks of one plugin, and its ranking on a table."""
