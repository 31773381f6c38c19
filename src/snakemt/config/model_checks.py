"""Mistakes in the keys of a model."""

from snakemt.config.directions import listed
from snakemt.config.model_keys import BATCH_KEYS, BUDGET_KEYS, BUILT_IN_METRICS, Model, Train
from snakemt.config.presets import PRESETS
from snakemt.config.schema import Config
from snakemt.config.text_checks import Mistakes, names_a_model, readable
from snakemt.config.text_keys import Vocab

_METRICS_ROW_KEYS = ("event", "step", "seconds", "target_tokens", "epochs", "loss", "sets")
_RECURRENT_KEYS = {"cell", "bidirectional", "attention"}
_TRANSFORMER_KEYS = {"feed_forward", "heads", "attention_dropout", "feed_forward_dropout"}


def model_mistakes(config: Config, name: str) -> Mistakes:
    key, written, model = f"models.{name}", config.models[name], config.model(name)
    if written.ensemble:
        if others := sorted(written.written().keys() - {"ensemble"}):
            yield key, f"an ensemble is not trained; remove {listed(others)}"
        for member in set(written.ensemble) - set(config.trained):
            yield f"{key}.ensemble", f"no model {member}; there are {listed(config.trained)}"
        return
    yield from _data(config, key, written, model.train)
    if written.parent:
        yield from names_a_model(config, f"{key}.from", written.parent)
        if written.parent in config.models and written.parent not in config.trained:
            yield f"{key}.from", f"{written.parent} is an ensemble; name one of its members"
    else:
        yield from _shape(f"{key}.architecture", model)
        if written.vocab.written():
            yield from vocab_mistakes(config, f"{key}.vocab", model.vocab)
    if written.replay and written.parent not in config.models:
        yield f"{key}.replay", "needs `from` with a model of this config, whose corpora it replays"
    yield from alternatives(f"{key}.train", written.train)
    yield from _training(f"{key}.train", model.train)


def alternatives(key: str, train: Train) -> Mistakes:
    for names in BUDGET_KEYS, BATCH_KEYS:
        if len(given := [name for name in names if getattr(train, name)]) > 1:
            yield key, f"{' and '.join(given)} contradict each other; keep one"


def vocab_mistakes(config: Config, key: str, vocab: Vocab) -> Mistakes:
    for corpus in set(vocab.corpora or []) - set(config.read_corpora):
        choices = listed(config.read_corpora)
        yield f"{key}.corpora", f"no corpus {corpus} that is read from files; there are {choices}"
    for name, side in vocab.sides.items():
        at = key if name == "joint" else f"{key}.{name}"
        for label, path in ("file", side.file), ("vectors", side.vectors):
            yield from readable(f"{at}.{label}", path) if path else ()
        if side.file and (learned := side.written().keys() & {"type", "size", "min_frequency"}):
            yield at, f"file and {listed(sorted(learned))} contradict each other; keep one"
        if side.vectors and side.type != "word":
            yield f"{at}.vectors", "vectors stand for words; add `type: word` beside them"
    if any(side.freeze for side in vocab.sides.values()) and not any(
        side.vectors for side in vocab.sides.values()
    ):
        yield key, "freeze applies to pretrained vectors; give `vectors`, or remove it"


def _data(config: Config, key: str, model: Model, train: Train) -> Mistakes:
    choices = listed(config.corpora)
    if not model.corpora and len(config.trained) > 1 and len(config.read_corpora) > 1:
        yield f"{key}.corpora", f"with several models, each names its corpora; there are {choices}"
    elif not model.corpora and config.corpora and not config.read_corpora:
        yield f"{key}.corpora", f"a model must name the corpora that models make: {choices}"
    for corpus in model.corpora or {}:
        if corpus not in config.corpora:
            yield f"{key}.corpora", f"no corpus {corpus}; there are {choices}"
    for name in set(model.valid or []) - set(config.valid):
        yield (
            f"{key}.valid",
            f"no set {name} under `valid`; there are {listed(config.valid) or 'none'}",
        )
    for kind, temperature in ("corpora", "temperature"), ("directions", "direction_temperature"):
        weighted = {weight is not None for weight in (getattr(model, kind) or {}).values()}
        if len(weighted) > 1:
            yield f"{key}.{kind}", "give a weight to every one or to none"
        if True in weighted and getattr(train, temperature) != 1:
            problem = "weights already set the shares; keep one or the other"
            yield f"{key}.train.{temperature}", problem


def _shape(key: str, model: Model) -> Mistakes:
    shape, recurrent = model.architecture, model.preset == "rnn"
    for name in shape.written().keys() & (_TRANSFORMER_KEYS if recurrent else _RECURRENT_KEYS):
        yield f"{key}.{name}", "a recurrent model has none" if recurrent else "needs `preset: rnn`"
    width = shape.width or (PRESETS[model.preset].width if model.preset in PRESETS else None)
    if width and width % (2 * (shape.heads or 1)):
        what = "even" if recurrent else f"a multiple of twice the heads ({2 * (shape.heads or 1)})"
        yield f"{key}.{'heads' if shape.heads else 'width'}", f"width {width} must be {what}"


def _training(key: str, train: Train) -> Mistakes:
    if train.metric not in (metrics := [*BUILT_IN_METRICS, *train.metric_commands]):
        yield f"{key}.metric", f"no metric {train.metric}; there are {', '.join(metrics)}"
    for taken in train.metric_commands.keys() & (BUILT_IN_METRICS + _METRICS_ROW_KEYS):
        yield f"{key}.metric_commands.{taken}", "this name is taken; choose another"
    if train.steps and (train.warmup_steps or 0) > train.steps:
        yield f"{key}.warmup_steps", f"more than the run's {train.steps} steps; lower it"
    if train.schedule == "inverse_sqrt" and train.warmup_steps == 0:
        yield f"{key}.warmup_steps", "inverse_sqrt decays from the warm-up; give at least 1"
    if train.processes > 1 and train.gpus > 1:
        yield key, "gpus and processes contradict each other; processes are for CPUs"
    if (ranks := max(train.gpus, train.processes)) % train.nodes:
        yield f"{key}.nodes", f"must divide the number of GPUs or processes, which is {ranks}"
    if train.device == "mps" and ranks > 1:
        yield f"{key}.device", "mps is one device; remove gpus and processes"
