"""Redraw Figures 1 to 5 of Zhang (NeurIPS 2021), and measure the claims of its section 4.

Run `python examples/paper`. The formulas that the paper's text lacks are our own choice: see
`ncor_sklearn.datasets`. MIC is included if `minepy` is installed.
"""

import argparse
from pathlib import Path

import claims
import figures
import studies

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--output", type=Path, default=Path("paper-figures"), help="folder to write")
parser.add_argument("--quick", action="store_true", help="a rough run, with few repeats")
options = parser.parse_args()
plan = studies.QUICK if options.quick else studies.FULL
options.output.mkdir(parents=True, exist_ok=True)

tests = studies.compare_tests(plan)
measures = studies.compare_measures(plan)
joint = studies.raise_dimension(plan)
patterns = studies.score_patterns(plan)

drawn = [
    figures.interaction_as_spread(),
    figures.four_examples(),
    figures.comparison(tests, measures),
    figures.dimensions(joint),
    figures.patterns(patterns),
]
for number, figure in enumerate(drawn, start=1):
    path = options.output / f"paper-figure-{number}.png"
    figures.save(figure, path)
    print("Wrote", path)

claims.report(tests, measures, joint, patterns, studies.push_to_extremes(plan))
