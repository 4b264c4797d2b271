"""The page's adaptive choices against a direct calculation on the same table."""

import numpy as np
import pytest

from support.adaptive_table import Chooser, read_script
from support.participant import take

PLAY = """(answers) => {
  const chooser = new AdaptiveChooser(predictions);
  return answers.map((answer) => {
    const problem = chooser.next();
    chooser.record(problem, answer);
    return problem;
  });
}"""


@pytest.mark.parametrize(
    ("problems", "model", "options"),
    [
        ("random-mixed:size=600", "cpt", 2),
        ("random-delays:size=100", "hyperbolic", 2),
        ("random-gains:size=60,options=3", "eu", 3),
    ],
)
def test_it_chooses_what_python_does(exported, visit, tmp_path, problems, model, options):
    page = visit(exported(problems, model=model, adaptive=True))
    script = tmp_path / "experiment" / "predictions.js"
    assert script.stat().st_size < 5e6
    chooser, rng = Chooser(read_script(script)), np.random.default_rng(0)
    for point in range(5):
        history = []
        for trial in range(30):
            chances = chooser.chances[problem := chooser.next(history), :, point].clip(0)
            answer = int(rng.choice(options, p=chances / chances.sum()))
            history.append((problem, None if trial == 7 else answer))
        asked, answers = map(list, zip(*history, strict=True))
        assert page.evaluate(PLAY, answers) == asked


def test_a_number_counts_as_its_interval(exported, visit, tmp_path):
    problems = "random-gains:size=40,options=1"
    page = visit(exported(problems, model="eu:answer=equivalent", adaptive=True, trials=8))
    chooser = Chooser(table := read_script(tmp_path / "experiment" / "predictions.js"))
    history, numbers = [], [5.0, 60.0, 12.5, 30.0, 1.0, 44.0, 20.0, 9.0]
    for number in numbers:
        problem = chooser.next(history)
        history.append((problem, int(np.searchsorted(table["cuts"][problem], number))))
    assert page.evaluate(PLAY, numbers) == [problem for problem, _ in history]


def test_a_reload_does_not_change_what_is_asked(exported, visit):
    address = exported("random-mixed:size=50", adaptive=True, trials=8, keep_sides=True)
    whole = take(visit(f"{address}?participant=a"), lambda _: 0)
    page = visit(f"{address}?participant=b")
    parts = take(page, lambda _: 0, trials=4)
    page.reload()
    assert parts + take(page, lambda _: 0) == whole
