"""What someone who wrote an unknown key probably meant."""

import difflib
import re
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from snakemt.config.schema import Config
from snakemt.config.section import Section

_TRAIN, _SHAPE = "models.<name>.train.", "models.<name>.architecture."

# Option names of OpenNMT, Eole, Marian and fairseq, and what serves their purpose here.
_OTHER_TOOLKITS = {
    "train_steps max_update max_steps after_batches after": f"use {_TRAIN}steps, epochs or minutes",
    "max_epoch max_epochs num_epochs after_epochs": f"use {_TRAIN}epochs",
    "stop_time_hours": f"use {_TRAIN}minutes",
    "accum_count accum_steps update_freq optimizer_delay gradient_accumulation_steps": (
        f"give the whole batch per update as {_TRAIN}batch_tokens; accumulation is automatic"
    ),
    "batch_size batch_type mini_batch max_sentences": (
        f"use {_TRAIN}batch_tokens or {_TRAIN}batch_sentences"
    ),
    "max_tokens mini_batch_words": f"for the batch, use {_TRAIN}batch_tokens",
    "mini_batch_fit workspace valid_batch_size valid_mini_batch max_tokens_valid": (
        "remove it: batches are fitted to the memory automatically"
    ),
    "shuffle_buffer_size sample_buffer_size bucket_size maxi_batch shuffle shuffle_in_ram "
    "pool_factor": "remove it: the whole corpus is always shuffled, in bounded memory",
    "valid_steps valid_freq validate_interval validate_interval_updates eval_steps": (
        f"use {_TRAIN}validate_every"
    ),
    "save_checkpoint_steps save_checkpoints_steps save_freq save_interval save_interval_updates": (
        f"use {_TRAIN}save_every"
    ),
    "keep_checkpoint keep_checkpoint_max keep_last_epochs": f"use {_TRAIN}keep_checkpoints",
    "disp_freq log_interval": f"use {_TRAIN}report_every",
    "early_stopping": f"use {_TRAIN}patience",
    "early_stopping_criteria valid_metrics best_checkpoint_metric": f"use {_TRAIN}metric",
    "valid_script_path": f"use {_TRAIN}metric_commands",
    "average_decay average_last_checkpoints exponential_smoothing": f"use {_TRAIN}average",
    "lr learn_rate": f"use {_TRAIN}learning_rate",
    "optim optimizer": f"use {_TRAIN}optimiser",
    "warmup warmup_updates lr_warmup": f"use {_TRAIN}warmup_steps",
    "decay_method lr_scheduler lr_decay_inv_sqrt": f"use {_TRAIN}schedule",
    "max_grad_norm": f"use {_TRAIN}clip_norm",
    "fp16 bf16 model_dtype compute_dtype": f"use {_TRAIN}precision",
    "world_size gpu_ranks devices distributed_world_size": f"use {_TRAIN}gpus",
    "layers num_layers": f"use {_SHAPE}encoder_layers and decoder_layers",
    "enc_layers enc_depth": f"use {_SHAPE}encoder_layers",
    "dec_layers dec_depth": f"use {_SHAPE}decoder_layers",
    "hidden_size rnn_size dim_emb d_model encoder_embed_dim": f"use {_SHAPE}width",
    "word_vec_size src_word_vec_size tgt_word_vec_size": (
        "use vocab.width, or vocab.source.width and vocab.target.width"
    ),
    "src_embeddings tgt_embeddings both_embeddings pre_word_vecs_enc pre_word_vecs_dec": (
        "use vocab.source.vectors and vocab.target.vectors"
    ),
    "freeze_word_vecs_enc freeze_word_vecs_dec fix_word_vecs_enc fix_word_vecs_dec": (
        "use vocab.source.freeze and vocab.target.freeze"
    ),
    "src_words_min_frequency tgt_words_min_frequency thresholdsrc thresholdtgt": (
        "use vocab.min_frequency"
    ),
    "rnn_type encoder_type decoder_type": f"use preset: rnn, with {_SHAPE}cell and bidirectional",
    "global_attention": f"use preset: rnn, with {_SHAPE}attention",
    "replace_unk input_feed": "remove it: this is always on",
    "update_vocab": "use models.<name>.from; the vocabulary grows by itself (vocab.extend)",
    "lang_pairs src_prefix tgt_prefix": "use models.<name>.directions; tags are added for you",
    "transformer_ff transformer_dim_ffn encoder_ffn_embed_dim": f"use {_SHAPE}feed_forward",
    "transformer_heads encoder_attention_heads num_heads": f"use {_SHAPE}heads",
    "transformer_dropout": f"use {_SHAPE}dropout",
    "arch task": "use models.<name>.preset",
    "src_vocab_size tgt_vocab_size vocab_size dim_vocabs nwordssrc": "use vocab.size",
    "src_vocab tgt_vocab vocabs share_vocab joined_dictionary share_embeddings transforms "
    "tied_embeddings_all share_all_embeddings": (
        "remove it: the pipeline learns one vocabulary, or two with vocab.source and vocab.target"
    ),
    "src_seq_length tgt_seq_length max_length max_source_positions max_target_positions": (
        "use clean.max_words, or shard.max_tokens"
    ),
    "beam_size": "use translate.beam",
    "lenpen normalize": "use translate.length_penalty",
    "source_lang src_lang src": "use source",
    "target_lang tgt_lang trg_lang tgt trg": "use target",
    "data train_sets trainpref": "use corpora: {<name>: {files: {<language>: <path>, ...}}}",
    "valid_sets validpref": "use valid: {<name>: {files: {<language>: <path>, ...}}}",
    "path_src path_tgt": "use files: {<language>: <path>, ...}",
    "weight": "weights belong to a model: models.<name>.corpora: {<corpus>: <weight>, ...}",
    "save_model save_data save_dir model_path model_dir": "use results",
    "train_from restore_file pretrained_model finetune_from_model": (
        "to fine-tune, use models.<name>.from; an interrupted run resumes by itself"
    ),
}
_MEANT = {key: advice for keys, advice in _OTHER_TOOLKITS.items() for key in keys.split()}


def all_keys(section: type[Section] = Config, prefix: str = "") -> Iterator[str]:
    """The dotted path of every key; `<name>` stands for a name that the user chooses."""
    for name, field in section.model_fields.items():
        name = field.alias or name
        yield prefix + name
        kind: Any = field.annotation
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
        if get_origin(kind) is dict:
            kind, name = get_args(kind)[1], f"{name}.<name>"
        if isinstance(kind, type) and issubclass(kind, Section):
            yield from all_keys(kind, f"{prefix}{name}.")


def explain_unknown(location: tuple[str, ...]) -> str:
    *parents, key = location
    if len(parents) > 1 and parents[0] in ("corpora", "valid", "test", "models"):
        parents[1] = "<name>"
    known = [path.split(".") for path in all_keys()]
    siblings = [path[-1] for path in known if path[:-1] == parents]
    plain = key.lower().lstrip("-").replace("-", "_")

    if plain in ("parent", "base") and "from" in siblings:
        plain = "from"
    if plain in _MEANT and plain not in siblings:
        likely = [
            sibling for sibling in siblings if re.search(rf"\b{sibling}(?![\w.])", _MEANT[plain])
        ]
    else:
        likely = siblings
    hints = [f"Did you mean {near}?" for near in difflib.get_close_matches(plain, likely, 1)]
    if plain not in siblings:
        if plain in _MEANT:
            hints.append(f"Coming from OpenNMT, Marian or fairseq: {_MEANT[plain]}.")
        if elsewhere := [".".join(path) for path in known if path[-1] == plain]:
            hints.append(f"There is a key {' and a key '.join(elsewhere[:2])}.")
    return " ".join(["unknown key.", *(hints or [f"The keys here are {', '.join(siblings)}."])])
