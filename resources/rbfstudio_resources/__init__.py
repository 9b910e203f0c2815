"""Files that ship with RBF Studio: sample tables, icons and the list of Qt's system packages."""
