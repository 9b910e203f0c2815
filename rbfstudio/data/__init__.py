"""Tables: reading, writing, and encoding them as arrays."""
