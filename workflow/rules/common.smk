import re
import sys
import time
from pathlib import Path

from snakemake.dag import DAG

from snakemt.errors import UserError
from snakemt.layout import HELD_OUT_PREFIX
from snakemt.pipeline import closing, control, requests
from snakemt.pipeline.project import Project
from snakemt.pipeline.sources import find_config
from snakemt.training.runs import next_generation

WORKFLOW = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parent
STARTED = time.time()

try:
    files, overrides = workflow.overwrite_configfiles, workflow.config_settings.config or {}
    project = Project(find_config(config, files, overrides, WORKFLOW.parent))
    if workflow.is_main_process:
        control.take_over(project, dry_run=workflow.output_settings.dryrun)
except UserError as error:
    sys.exit(f"Error: {error}")

results = project.results
MADE = [name for name in project.config.corpora if name not in project.config.read_corpora]


def command(script, *wildcards, extra=""):
    """A rule's shell command. `exec` lets the script receive the job's signals itself."""
    named = "".join(f" --{name}={{wildcards.{name}:q}}" for name in wildcards)
    return (
        f"exec {{PYTHON:q}} {{SCRIPTS:q}}/{script}.py --results={{RESULTS:q}} --log={{log:q}}"
        f"{named} {extra}"
    )


PYTHON, SCRIPTS, RESULTS = sys.executable, str(WORKFLOW / "scripts"), str(results.root)


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


def paths(*groups):
    return [str(path) for group in groups for path in group]


def user_files(text):
    """Their times are ignored: a job's settings hold digests of their content."""
    return [ancient(path) for path in text.paths()]


def stage(name, job_rules, files):
    """A stage target's input. Forcing the target forces the rules that do its work."""

    def inputs(wildcards):
        forced = workflow.dag.forcerules
        if workflow.get_rule(name) in forced:
            forced.update(map(workflow.get_rule, job_rules))
        try:
            return paths(files() if callable(files) else files)
        except UserError as error:
            sys.exit(f"Error: {error}")

    return inputs


async def update_needrun(dag, *arguments, update=DAG.update_needrun, **options):
    """Snakemake skips the jobs below one that must run, and so misses changes below `ancient`."""
    dag.bfs = lambda *_: ()
    try:
        await update(dag, *arguments, **options)
    finally:
        del dag.bfs


DAG.update_needrun = update_needrun


wildcard_constraints:
    corpus=one_of(project.config.corpora),
    model=one_of(project.config.translators),
    system=one_of(system for system, _ in project.evaluation.systems),
    vocab=one_of(project.vocabularies.settings),
    test=one_of(use.name for _, use in [*project.to_translate, *project.evaluation.systems]),
    pair=r"[\w-]+",
    direction=r"[\w-]+",
    part=r"\d+",
    kind="valid|test",
    chunk=r"\d+",


onstart:
    if workflow.is_main_process:
        control.pass_on_sigterm(stop_cluster_jobs)
        for job in workflow.dag.needrun_jobs():
            if job.rule.name == "train_model" and job.rule in workflow.dag.forcerules:
                next_generation(results, job.wildcards.model)


onsuccess:
    control.end_promptly()
    finished = {job.rule.name for job in workflow.dag.finished_jobs}
    if finished & {"score_translations", "write_report"}:
        print(closing.success(project, "write_report" in finished), file=sys.stderr)


onerror:
    stop_cluster_jobs()  # on Ctrl-C, the plugin misses those whose state it is just asking for
    print(closing.failures(results, STARTED), file=sys.stderr)
