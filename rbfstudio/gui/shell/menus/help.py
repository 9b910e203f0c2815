"""The Help menu."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.project.lessons import load_lessons


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Help menu."""

    return [
        Submenu(
            "lessons",
            "&Lessons",
            [
                Entry(
                    f"lesson {name}",
                    f"{'&' if number < 10 else ''}{number}  {lesson.title}",
                    partial(window.lesson.start_lesson, lesson),
                )
                for number, (name, lesson) in enumerate(load_lessons().items(), start=1)
            ],
            "graduation-cap",
        ),
        Entry("about", "&About This Sample and RBF Studio", window.show_about),
    ]
