# A GRU over whole words, with frozen pretrained vectors. See docs/recurrent.md.
source: en
target: de

corpora:
  general: {files: {en: data/general.en, de: data/general.de}}

vocab:
  type: word
  min_frequency: 2
  freeze: true
  source: {vectors: data/en.vec}  # word2vec, GloVe or fastText, as text; any width
  target: {vectors: data/de.vec}

models:
  gru:
    preset: rnn
    architecture: {cell: gru, width: 128, bidirectional: true, attention: dot}
