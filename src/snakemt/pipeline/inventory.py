"""Listing run folders, and deleting those that no published model or plan comes from."""

from collections.abc import Iterator

from snakemt.errors import UserError
from snakemt.files import discard
from snakemt.layout import Results
from snakemt.pipeline.control import lock_results
from snakemt.training.runs import Run, runs_in


def list_runs(results: Results, prune: bool) -> Iterator[str]:
    runs = [run for folder in sorted(results.runs().glob("*")) for run in runs_in(folder)]
    if not runs:
        raise UserError(f"{results.runs()}: no runs here. Name the folder with --results.")
    if prune:
        lock_results(results)
    width = max(len(str(run.folder)) for run in runs)
    for run in runs:
        state = "finished" if run.finished else "unfinished" if run.started else "planned"
        size = sum(path.stat().st_size for path in run.folder.rglob("*") if path.is_file())
        use = "in use" if _in_use(results, run) else "deleted" if prune else "not in use"
        if use == "deleted":
            discard(run.folder)
        yield f"{run.folder!s:<{width}}  {size / 1e6:>9,.1f} MB  {state:<10}  {use}"
    # A made chunk is in use while its published copy is a second link to it.
    spare = [
        path.parent
        for path in results.root.glob("made/*/*/work/[!.]*/text.arrow")
        if path.stat().st_nlink == 1
    ]
    for folder in spare if prune else []:
        discard(folder)
    if spare:
        yield f"{len(spare)} chunks of made corpora: {'deleted' if prune else 'not in use'}"


def _in_use(results: Results, run: Run) -> bool:
    model = run.folder.parent.name
    pointers = results.run_pointer(model, "planned"), results.run_pointer(model, "published")
    return any(path.exists() and path.read_text() == run.folder.name for path in pointers)
