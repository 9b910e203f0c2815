"""What the window and the report show, as plain data. Nothing here draws or imports Qt."""
