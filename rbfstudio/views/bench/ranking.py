"""Ranking a method against the built-in ones of its kind, on the same held-out rows.

A basis is tuned inside each fold, on that fold's training rows alone (nested cross-validation), so the search cannot
flatter the score. Two methods are then compared row by row, and tie unless one is clearly better.
"""

from collections import Counter
from dataclasses import dataclass, replace

from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.errors import counted, listed
from rbfstudio.evaluation.cross_validation import make_learner
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.parallel.threads import count_threads
from rbfstudio.evaluation.predictors import Learner, Predictor
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.significance import Outcome, compare_paired
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.sweep import vary_recipe
from rbfstudio.evaluation.trials import Trials, run_trials
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.views.bench.tuning import has_searchable_parameters, tune_basis

_VERBS: dict[Outcome, str] = {"worse": "beats", "tie": "ties with", "better": "loses to"}
"""What the method under test does to a rival with each outcome."""


@dataclass(frozen=True, eq=False)
class RankedMethod:
    """One line of a ranking.

    Attributes
    ----------
    name
        The plugin's name.
    outcome
        How it does against the method under test, or None if it is that method.
    settings
        Its parameter values, such as "c=0.3". For a tuned basis, these are the ones that the most folds chose.
    """

    name: str
    score: Score
    outcome: Outcome | None
    settings: str


@dataclass(frozen=True, eq=False)
class Ranking:
    """The methods from the lowest error to the highest, and a sentence for each that could not be scored."""

    methods: tuple[RankedMethod, ...]
    skipped: tuple[str, ...]

    @property
    def tested(self) -> RankedMethod:
        """The method under test."""
        return next(method for method in self.methods if method.outcome is None)

    @property
    def conclusion(self) -> str:
        """How the method under test does against the others, in plain words."""
        outcomes = Counter(method.outcome for method in self.methods)
        better = [method.name for method in self.methods if method.outcome == "better"]
        parts = [f"{verb} {outcomes[outcome]}" for outcome, verb in _VERBS.items() if outcomes[outcome]]
        if not parts:
            return f"There is nothing to compare {self.tested.name} with."
        text = f"Of {counted(len(self.methods) - 1, 'other')}, {self.tested.name} {listed(parts)}"
        return f"{text}: {listed(better, 3)}." if better else f"{text}. None is clearly better."


def rank_methods(folds: Folds, recipe: Recipe, split: Split, method: Method) -> Steps[Ranking]:
    """Cross-validate the recipe with `method`, and then with each built-in method that can replace it.

    Parameters
    ----------
    folds, split
        The rows as they are split, and the user's choice that led to that.
    recipe
        The settings that all trials share. Its spread is cleared when width rules are compared.
    method
        The method to rank. For a basis, its values are where the search starts.

    Returns
    -------
    Steps[Ranking]
        A generator that yields progress, with the ranking so far after each method, and returns the whole ranking.
    """
    kind, name = method.plugin.kind, method.plugin.name
    task = folds.dataset.target.task
    rivals = [p for p in current_registry().of_kind(kind) if p.built_in and p.name != name and p.task in (None, task)]
    recipe = vary_recipe(recipe, "spread", None) if kind == "widths" else recipe
    outcomes: dict[str, Outcome | None] = {name: None}

    def make_tuning_learner(start: Method) -> Learner:
        def learn(dataset: Dataset, fold: int) -> Steps[Predictor]:
            tuned = start
            if kind == "basis" and has_searchable_parameters(start):
                tuned = yield from scale_progress(0, 0, tune_basis(start, dataset, recipe, split))
            predictor = yield from make_learner(vary_recipe(recipe, kind, str(tuned)))(dataset, fold)
            return predictor._replace(learned=str(tuned).partition(":")[2])

        return learn

    def to_ranking(trials: Trials) -> Ranking:
        scores = trials.scores
        for rival in scores.keys() - outcomes:
            outcomes[rival] = compare_paired(scores[rival], scores[name], n_comparisons=len(rivals))
        lines = (
            RankedMethod(each, scores[each], outcomes[each], Counter(trials.learned[each]).most_common(1)[0][0])
            for each in trials.ranks
        )
        return Ranking(tuple(lines), trials.skipped)

    def attach_ranking(step: Step) -> Step:
        return replace(step, value=to_ranking(step.value) if isinstance(step.value, Trials) else None)

    starts = [method, *(rival.with_settings({}) for rival in rivals)]
    learners = [(start.plugin.name, make_tuning_learner(start)) for start in starts]
    threads = count_threads(folds.dataset, [vary_recipe(recipe, kind, str(method))])
    trials = run_trials(folds, Trials(kind, {}), learners, [rival.name for rival in rivals], threads)
    return to_ranking((yield from map_steps(trials, attach_ranking)))
