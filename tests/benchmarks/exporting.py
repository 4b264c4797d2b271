"""An adaptive export and its steps in Chromium, as the pool grows. See tests/browser to set up."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import choicepower as cp
from benchmarks.timing import timed

STEPS = """() => {
  const chooser = new AdaptiveChooser(predictions);
  return Array.from({ length: 30 }, (_, k) => {
    const start = performance.now();
    chooser.record(chooser.next(), k % 2);
    return performance.now() - start;
  });
}"""


def main():
    jspsych = str(Path(__file__).parents[1] / "browser")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size in (100, 1000, 10_000):
            pool = cp.resolve_problems(f"random-mixed:size={size},seed=9")
            seconds, made = timed(
                lambda pool=pool: cp.export(pool, adaptive=True, jspsych_from=jspsych)
            )
            made.save(own := Path(folder, str(size)))
            page = browser.new_page()
            page.goto((own / "index.html").as_uri())
            steps = page.evaluate(STEPS)
            print(
                f"{size:,} problems: export {seconds:.1f} s, "
                f"table {made.files['predictions.js'] / 1e6:.2f} MB, "
                f"step {np.median(steps):.1f} ms, slowest {max(steps):.1f} ms"
            )


if __name__ == "__main__":
    main()
