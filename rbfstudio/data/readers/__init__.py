"""A reader for each file format. `formats` lists the readers, and is where a new one is added."""
