"""A comparison's verdict in plain words."""

from dataclasses import dataclass
from functools import cached_property

from chalklab.data.wording import counted, listed
from chalklab.evaluation.comparison.results import Standing
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.description import describe_statistic
from chalklab.evaluation.fitting import LATEST
from chalklab.evaluation.folds import describe_folds
from chalklab.evaluation.inference import LEVEL, is_heavy_tailed, written_p
from chalklab.evaluation.metrics import Metric
from chalklab.evaluation.selection import TOTAL_ERROR, Best
from chalklab.evaluation.settings import BASELINE

FEW_CASES = 50


def written_total(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


@dataclass
class Wording:
    validation: CrossValidation
    ranked: list[Standing]  # the best first
    best: Best
    counterpart: str  # the best model that is readable if the winner is not, or the reverse

    def sentences(self) -> list[str]:
        """Return the headline, and then what it rests on."""
        if not self._winners:
            words = self._without_winner()
        elif self.ranked[0].name == BASELINE:
            words = self._with_baseline_first()
        else:
            words = [*self._with_winner(), self._reason(), *self._rivals(), self._readability()]
        return [each for each in (*words, *self._answers(), self._basis(), self._caution()) if each]

    def _reason(self) -> str:
        """Say why the best is not the model with the best score."""
        leader, reason = self.validation.candidates[self.best.leader].title, self.best.reason
        return f"In {self._metric.title}, {leader} leads{reason}." if reason else ""

    def _without_winner(self) -> list[str]:
        leader, sample = self._models[0], self.validation.sample
        words = [
            "No model beats the baseline.",
            f"The leading model, {leader.title}, has {self._score(leader)}. {self._bar()}",
            self._reason(),
        ]
        if leader.p_link is not None and leader.p_link < LEVEL:
            words.append(
                f"The target seems linked to the columns ({written_p(leader.p_link)}), but none of "
                "these models clearly gains from that on held-out rows."
            )
        elif leader.is_ahead:
            words.append("A lead of that size could be luck.")
        if (cases := int(sample.clusters.max()) + 1) < FEW_CASES:
            words.append(f"With {counted(cases, 'independent case')}, only a strong link can show.")
        return words

    def _with_baseline_first(self) -> list[str]:
        first, titles = self._winners[0], listed(each.title for each in self._winners)
        if self.validation.problem.has_test:
            headline = "The baseline led on the training rows, but not on the test set."
            return [headline, self._bar(), f"On the test set it is beaten by {titles}."]
        return [
            f"There is a link, but no model makes good use of it in {self._metric.title}.",
            f"It shows in {titles}; {first.title} has {self._score(first)}. {self._bar()}",
            self._reason(),
            self._proper_scores(first),
        ]

    def _with_winner(self) -> list[str]:
        best, metric = self.ranked[0], self._metric
        named, scores = f"The best model is {best.title}", f"It has {self._score(best)}. "
        scores += self._bar()
        if not best.beats_baseline:
            beaten = f"The baseline is beaten by {listed(each.title for each in self._winners)}."
            return [f"{named}, but it does not clearly beat the baseline.", scores, beaten]
        headline = f"{named}, and it beats the baseline."
        if best.p_gain is not None and best.p_gain < LEVEL:
            return [headline, scores]
        link = f"Its association with the target is significant ({written_p(best.p_baseline)})"
        if best.is_ahead:
            link += f", but its gain in {metric.title} is uncertain."
            return [headline, scores, link, self._proper_scores(best)]
        proper = self.validation.sample.proper.metric
        where = "its probabilities" if proper.needs_probabilities else proper.title
        headline = f"{named}. It beats the baseline in {where}, but not in {metric.title}."
        return [headline, scores, f"{link}.", self._proper_scores(best)]

    def _proper_scores(self, model: Standing) -> str:
        proper = self.validation.sample.proper.metric
        if proper.name == self._metric.name or proper.name not in model.scores:
            return ""
        ours, theirs = (
            proper.written(each.scores[proper.name]) for each in (model, self._baseline)
        )
        return f"Its {proper.title} is {ours}, against the baseline's {theirs} (lower is better)."

    def _rivals(self) -> list[str]:
        best, *others = self._models
        words, loss = [], {name: each.mean for name, each in self.validation.estimates.items()}
        better = [e.title for e in others if loss[e.name] < loss[best.name] and not e.rivals_best]
        if better and self.validation.problem.has_test:
            words.append(f"On the test set, {listed(better)} did clearly better.")
        if rivals := [each.title for each in others if each.rivals_best]:
            words.append(f"The best does not differ significantly from {listed(rivals)}.")
        elif others and not better:
            words.append("Every other model is clearly worse.")
        return words

    def _readability(self) -> str:
        """Say what the best model that a person can read gives up against the best other one."""
        metric, best = self._metric, self.ranked[0]
        rival = next((each for each in self._models if each.name == self.counterpart), None)
        if rival is None:
            return ""
        is_readable = self.validation.candidates[best.name].readable
        ours, theirs = (best, rival) if is_readable else (rival, best)
        subject = f"The best readable model, {ours.title},"
        mine, other = (each.scores[metric.name] for each in (ours, theirs))
        if metric.written(mine) == metric.written(other):
            return f"{subject} has the same {metric.title} as {theirs.title}."
        if metric.is_rate:
            size = f"{100 * abs(mine - other):.1f} points of {metric.title}"
        else:
            size = f"{metric.written(abs(mine - other))} in {metric.title}"
            size += f", or {abs(mine / other - 1):.1%}," if other and mine < 2 * other else ""
        verb = "gains" if (mine < other) == metric.lower_is_better else "gives up"
        luck = ", which could be luck" if rival.rivals_best else ""
        return f"{subject} {verb} {size} against {theirs.title}{luck}."

    def _score(self, model: Standing) -> str:
        low, high = map(self._metric.written, model.interval)
        value = self._metric.written(model.scores[self._metric.name])
        return f"{self._metric.title} {value} (95% interval {low} to {high})"

    def _bar(self) -> str:
        validation, metric = self.validation, self._metric
        constant = (
            "the cheaper class" if validation.problem.settings.cost else "the commonest class"
        )
        if not validation.problem.task.classifies:
            constant = f"the {validation.candidates[BASELINE].estimator.strategy}"
            if exposure := validation.problem.settings.exposure:
                constant += f" rate per unit of {exposure!r}"
        if any(each[BASELINE].candidate.grid[0].get(LATEST, 1) < 1 for each in validation.choices):
            constant += " of the latest training rows"
        score = metric.written(self._baseline.scores[metric.name])
        words = f"The baseline, which always answers {constant}, has {score}."
        bar = validation.sample.to_beat(validation.estimates[BASELINE]).mean
        if bar < 0.95 * validation.estimates[BASELINE].mean:
            reached = metric.written(metric.from_loss(bar))
            words += f" Another constant answer would have reached {reached}."
        return words

    def _answers(self) -> list[str]:
        """Say what the saved model's predictions are, and what they add up to."""
        best, problem, words = self.ranked[0], self.validation.problem, []
        if best.name == BASELINE:
            words.append("The saved best model is the baseline, which ignores every column.")
        kept = self.validation.models.get(best.name)
        if kept and describe_statistic(kept[0]):
            words.append("Predictions are medians, not expected values, so they need not add up.")
        elif problem.task.metric == "mae":
            words.append(f"MAE rewards medians, but {best.title} can only fit expected values.")
        if (totals := best.totals) and (problem.task.is_skewed or problem.task.metric == "mae"):
            total = "weighted total" if problem.settings.weight else "total"
            words.append(
                f"The held-out predictions of {best.title} have a {total} of "
                f"{written_total(totals.predicted)}, against a true {written_total(totals.actual)}."
            )
            if totals.is_off(TOTAL_ERROR) and problem.task.metric != "mae":
                words.append("That differs by more than chance, so do not rely on their sums.")
        return words

    def _basis(self) -> str:
        problem, rows = self.validation.problem, len(self.validation.rows)
        folds = describe_folds(problem, self.validation.folds)
        words = f"Scores are on {counted(rows, 'held-out row')}, from {folds}."
        if problem.has_test:
            words += " The best model was chosen on the training rows alone."
        return words

    def _caution(self) -> str:
        if self._metric.name != "rmse":
            return ""
        errors = self.validation.predictions[self.ranked[0].name].predicted - self.validation.y
        if not is_heavy_tailed(errors) or errors.std() < 1e-6 * self.validation.y.std():
            return ""
        return (
            "A few large errors make up much of the RMSE, so its intervals may be too narrow "
            "(--metric mae is steadier, but predicts medians)."
        )

    @property
    def _metric(self) -> Metric:
        return self.validation.sample.metric

    @cached_property
    def _models(self) -> list[Standing]:
        return [each for each in self.ranked if each.name != BASELINE]

    @cached_property
    def _winners(self) -> list[Standing]:
        return [each for each in self.ranked if each.beats_baseline]

    @cached_property
    def _baseline(self) -> Standing:
        return next(each for each in self.ranked if each.name == BASELINE)
