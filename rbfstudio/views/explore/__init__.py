"""What the Explore page shows, as plain data."""
