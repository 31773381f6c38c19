"""Reading `scores.tsv` back."""

import csv

from snakemt.layout import Results


def read_scores(results: Results) -> list[dict[str, str]]:
    with results.scores.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))
