import pytest

from snakemt.config.values import Span
from snakemt.training.history import History
from snakemt.training.schedule import Moment, Schedule, is_due


def moment(step):
    return Moment(step, step / 50, step * 0.6)


@pytest.mark.parametrize("budget", [Span(100, "steps"), Span(2, "epochs"), Span(1, "minutes")])
def test_the_rate_fits_any_kind_of_budget(budget):
    schedule = Schedule("linear", 10, budget)
    factors = [schedule.factor(moment(step)) for step in (0, 9, 40, 70, 99)]
    assert factors == pytest.approx([0.1, 1, 1, 0.5, 1 / 60])
    assert not schedule.finished(moment(99)) and schedule.finished(moment(100))


def test_inverse_square_root():
    schedule = Schedule("inverse_sqrt", 100, Span(1000, "steps"))
    assert [schedule.factor(moment(step)) for step in (49, 99, 399)] == [0.5, 1, 0.5]


def test_an_early_end_waits_for_the_warm_up_and_decays():
    schedule = Schedule("linear", 30, None)
    assert not schedule.end_early(moment(30)) and not schedule.finished(moment(10**6))
    assert schedule.end_early(moment(100)) and not schedule.end_early(moment(110))
    assert schedule.factor(moment(120)) == 0.5
    assert not schedule.finished(moment(139)) and schedule.finished(moment(140))


@pytest.mark.parametrize("every", [Span(5, "steps"), Span(0.1, "epochs"), Span(0.05, "minutes")])
def test_intervals(every):
    due = [step for step in range(1, 32) if is_due(every, moment(step - 1), moment(step))]
    assert due == [5, 10, 15, 20, 25, 30]


def test_patience_is_renewed_by_the_metric_or_the_loss():
    history, stalls = History(), []
    for step, (chrf, loss) in enumerate([(9, 3), (8, 2), (20, 4), (20.01, 2), (5, 2.5)]):
        history.add(step, {"chrf": chrf, "cross_entropy": loss})
        stalls.append(history.stalled_for("chrf"))
    assert stalls == [0, 0, 0, 1, 2]
    assert history.needed_steps(averaged=1) == [3, 4]
