"""`scores.tsv`: every model and system on every test set, and what the report adds to it."""

import csv
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from snakemt.config.jobs import Scoring
from snakemt.files import write_json, written_aside
from snakemt.layout import Results
from snakemt.scoring.diagnosis import diagnose
from snakemt.scoring.metrics import USUAL_METRICS
from snakemt.scoring.trial import Entry, Trial

_LENGTH_GROUPS, _FEWEST_IN_A_GROUP = 5, 20


def score_translations(results: Results) -> None:
    settings = Scoring.load(results.settings("score"))
    trials = [Trial(results, settings, use, names) for use, names in settings.entries]
    rows = [_row(entry) for trial in trials for entry in trial.entries]
    write_json(results.comparison, list(map(_comparison, trials)))
    write_json(results.findings, list(map(asdict, diagnose(results, trials))))
    with written_aside(results.scores) as path, path.open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _row(entry: Entry) -> dict[str, Any]:
    trial, estimates = entry.trial, entry.estimates
    best = max(trial.entries, key=lambda other: other.estimates["bleu"].value)
    row: dict[str, Any] = {
        "model": entry.name,
        "test": trial.use.name,
        **trial.use.direction._asdict(),
    }
    row |= {name: f"{found.value:.2f}" for name, found in estimates.items()}
    row |= trial.scorer.signatures()
    for name, found in estimates.items():
        row[f"{name}_low"], row[f"{name}_high"] = (f"{end:.2f}" for end in found.interval)
    row["compared_with"] = best.name * (best is not entry)
    for name, found in estimates.items():
        row[f"{name}_p"] = f"{found.p_value(best.estimates[name]):.3f}" * (best is not entry)
    row["brevity_penalty"], row["length_ratio"] = (f"{value:.3f}" for value in entry.brevity)
    row |= {"lines": len(entry.outputs), "lines_trained_on": int(entry.seen.sum())}
    partly = entry.seen.any() and not entry.seen.all()
    return row | {
        f"{m}_unseen": f"{entry.on(~entry.seen, m):.2f}" if partly else "" for m in USUAL_METRICS
    }


def _comparison(trial: Trial) -> dict[str, Any]:
    lengths = np.array([len(line.strip()) for line in trial.wanted.sources])
    count = min(max(len(lengths) // _FEWEST_IN_A_GROUP, 1), _LENGTH_GROUPS)
    groups = np.array_split(np.argsort(lengths, kind="stable"), count)
    return {
        "test": trial.use.name,
        "direction": trial.use.direction,
        "paired": [
            {
                "first": first.name,
                "second": second.name,
                **{
                    m: [a.value - second.estimates[m].value, a.p_value(second.estimates[m])]
                    for m, a in first.estimates.items()
                },
            }
            for first, second in combinations(trial.entries, 2)
        ],
        "lengths": [[int(lengths[rows].min()), int(lengths[rows].max())] for rows in groups],
        "chrf_by_length": {e.name: [e.on(rows, "chrf") for rows in groups] for e in trial.entries},
    }
