# A general model, then a copy of it adapted to one client's text. See docs/fine-tuning.md.
source: en
target: de

corpora:
  general: {files: {en: data/general.en, de: data/general.de}}
  client: {file: data/client.tsv}

models:
  base:
    corpora: [general]
  tuned:
    from: base  # or a model folder, such as ../other-project/results/models/main/final
    corpora: [client]  # `general` is replayed beside it, so that the model does not forget
