"""The main window, with its menus, dialogs, status bar and appearance."""
