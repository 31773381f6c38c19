"""A run's plan as it is stored, and as it is shown."""

import math
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path

from snakemt.config.directions import listed
from snakemt.files import read_json, write_json
from snakemt.shards.mix import MixedPart
from snakemt.training.job import TrainingJob
from snakemt.training.recipe import Recipe
from snakemt.training.schedule import Moment

FEW_PAIRS, FEW_STEPS, FEW_TOKENS = 5000, 200, 300_000
MANY_REPEATS = 20
ROLES = {"real": "", "back": "back-translated", "forward": "distilled", "replay": "replayed"}


@dataclass(frozen=True)
class Measurement:
    device: str
    precision: str
    ranks: int
    micro_tokens: int
    parts_per_step: int
    seconds_per_step: float  # with its share of validation
    peak_memory_mb: int


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    protected: str  # the digest of the sources that the mix leaves out
    origin: str  # how this run relates to the model's earlier ones
    start: Moment  # later than zero where it goes on from another run
    measurement: Measurement | None

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Plan":
        stored = read_json(path)
        measurement = stored["measurement"] and Measurement(**stored["measurement"])
        parts = {"recipe": Recipe.from_json(stored["recipe"]), "measurement": measurement}
        return cls(**stored | parts | {"start": Moment(**stored["start"])})


def describe_plan(job: TrainingJob, plan: Plan) -> str:
    recipe, mix, train = plan.recipe, job.mix, job.train
    per_epoch, steps = recipe.batch.steps_per_epoch(mix), planned_steps(job, plan)
    epochs = train.epochs or (steps and steps / per_epoch)
    batch = f"{recipe.batch.tokens:,} target tokens"
    if recipe.batch.sentences:
        batch = f"{recipe.batch.sentences:,} sentences (about {batch})"
    exact = mix.by_size or recipe.batch.sentences
    budget = str(train.budget or "none: until validation stops improving")
    if steps:
        about = "" if train.steps or (exact and train.epochs and not plan.start.step) else "about "
        budget += "" if train.steps else f", {about}{steps:,} steps"
    parameters = job.tables.parameters(recipe.architecture)
    directions = list(dict.fromkeys(part.direction for part in job.parts))
    sizes = [f"{len(side):,} {name}" for name, side in job.vocabularies.sides.items()]
    counted = "; first embeddings from counts" * recipe.from_counts
    waiting = job.parent and not job.parent.folder
    facts = [
        *(
            ("Corpus", _corpus(mixed, mix.pairs, epochs, len(directions) > 1))
            for mixed in mix.parts
        ),
        *([("Parent", str(job.settings.model.parent))] if job.parent else []),
        ("Model", f"{recipe.architecture}; {parameters:,} parameters{counted}"),
        ("Vocabulary", " ".join([f"{' and '.join(sizes)} pieces.", *job.vocab_facts.notes])),
        ("Batch", f"{batch} per update{_made_up_of(plan)}"),
        ("Epoch", f"{'' if exact else 'about '}{per_epoch:,} steps per epoch, {mix.pairs:,} pairs"),
        ("Budget", budget),
        (
            "Optimiser",
            f"{train.optimiser}, rate {recipe.learning_rate:g}, warm-up to step "
            f"{recipe.warmup_steps}, {train.schedule} schedule, dropout "
            f"{recipe.highest_dropout(epochs or math.inf)}, weight decay {recipe.weight_decay:g}",
        ),
        (
            "Validation",
            f"every {recipe.validate_every} and at the end, on {', '.join(job.valid)}",
        ),
        *_measured(plan, steps, per_epoch),
        *(("Auto", reason) for reason in recipe.reasons),
        (
            "Run",
            "named once its parent is trained"
            if waiting
            else f"{job.run.folder}{plan.origin and '. '}{plan.origin}",
        ),
        *(("Warning", warning) for warning in _warnings(job, plan, steps, epochs)),
    ]
    title = f"Plan for model {job.name} ({listed(directions)})"
    return "\n".join([title, *(f"  {label:<11}{text}" for label, text in facts)]) + "\n"


def planned_steps(job: TrainingJob, plan: Plan) -> int | None:
    train, start = job.train, plan.start
    if train.epochs:
        per_epoch = plan.recipe.batch.steps_per_epoch(job.mix)
        return start.step + math.ceil((train.epochs - start.epoch) * per_epoch - 1e-9)
    if train.minutes and plan.measurement:
        seconds = train.minutes * 60 - start.seconds
        return start.step + math.ceil(seconds / plan.measurement.seconds_per_step)
    return train.steps


def _repeats(corpus: MixedPart, epoch_pairs: int) -> float:
    """Passes over the corpus in one epoch of the model."""
    return corpus.share * epoch_pairs / corpus.pairs if corpus.pairs else 0


def _corpus(corpus: MixedPart, epoch_pairs: int, epochs: float | None, directed: bool) -> str:
    repeats, part = _repeats(corpus, epoch_pairs), corpus.part
    read = f"{repeats * epochs:,.2f} epochs" if epochs else f"{repeats:,.2f} passes per epoch"
    left_out = ", ".join(f"{count:,} {rule}" for rule, count in corpus.left_out.items() if count)
    name = part.corpus + f" {part.direction}" * directed
    name += ROLES[part.role] and f" ({ROLES[part.role]})"
    return (
        f"{name}: {corpus.pairs:,} pairs, {corpus.source_tokens:,} source and "
        f"{corpus.target_tokens:,} target tokens; share {corpus.share:.2%}, {read}"
        + (f"; left out {left_out}" if left_out else "")
    )


def _made_up_of(plan: Plan) -> str:
    if not (measured := plan.measurement):
        return ""
    parts = measured.parts_per_step
    devices = f"{measured.ranks} device{'s' * (measured.ranks > 1)}"
    return f": {devices} x {parts} micro-batch{'es, accumulated' * (parts > 1)}"


def _measured(plan: Plan, steps: int | None, per_epoch: int) -> list[tuple[str, str]]:
    if not (measured := plan.measurement):
        return [("Device", "measured as the job starts, which may change the choices of auto")]
    left = per_epoch if steps is None else max(steps - plan.start.step, 0)
    time = timedelta(seconds=round(left * measured.seconds_per_step))
    return [
        ("Device", f"{measured.device}, {measured.precision}"),
        ("Memory", f"about {measured.peak_memory_mb:,} MB at the peak"),
        (
            "Time",
            f"about {time}{' per epoch' if steps is None else ' more' * bool(plan.start.step)}",
        ),
    ]


def _warnings(job: TrainingJob, plan: Plan, steps: int | None, epochs: float | None) -> list[str]:
    mix, warnings = job.mix, []
    if mix.pairs < FEW_PAIRS and not job.parent:
        warnings.append(
            f"The data is too small: {mix.pairs:,} pairs rarely teach more than a few phrases. "
            f"Expect usable translations from {4 * FEW_PAIRS:,} or more."
        )
    tokens = steps and steps * min(plan.recipe.batch.tokens, mix.epoch_tokens)
    if steps and tokens and not job.parent and (steps < FEW_STEPS or tokens < FEW_TOKENS):
        warnings.append(
            f"The budget is too short to learn much: {steps:,} steps over {tokens:,} tokens, "
            f"where it takes at least {FEW_STEPS} steps and {FEW_TOKENS:,} tokens. "
            "Raise it, or remove it."
        )
    if steps and plan.recipe.warmup_steps > steps:
        warnings.append("The run ends before its warm-up does. Lower train.warmup_steps.")
    for corpus in mix.drawn:
        repeats = _repeats(corpus, mix.pairs)
        if repeats > 2 and repeats * (epochs or 10) > MANY_REPEATS:
            times = f"{repeats * epochs:,.0f} times" if epochs else f"{repeats:,.0f} times an epoch"
            warnings.append(
                f"Corpus {corpus.part.corpus} would be repeated {times}, and may be learned by "
                "heart. Lower its weight, or the temperature."
            )
    return warnings
