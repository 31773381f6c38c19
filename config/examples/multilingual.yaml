# One model for four directions. See docs/multilingual.md.
corpora:
  german: {files: {en: data/general.en, de: data/general.de}}
  french: {files: {en: data/small.en, fr: data/small.fr}}

models:
  all:
    directions: [en>de, de>en, en>fr, fr>en]  # or with weights: {en>de: 0.3, de>en: 0.3, ...}
    train:
      temperature: 3  # draws the smaller corpus more often than its size would
