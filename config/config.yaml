# The example: everyday English to German. config/README.md explains every key.
source: en
target: de

corpora:
  tatoeba:
    file: resources/tatoeba/en-de.tsv.gz
  # Aligned text looks like this:
  # mine:
  #   files: {en: train.en, de: train.de}

# There are no `valid` or `test` sets here, so both are held out of the corpus.

models:
  main:
    train:
      minutes: 3  # or epochs, or steps; with none, until validation stops improving
