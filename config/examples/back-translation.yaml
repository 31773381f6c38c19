# Few pairs, and more text in the target language. See docs/back-translation.md.
source: en
target: de

corpora:
  general: {files: {en: data/general.en, de: data/general.de}}
  back: {text: {de: data/monolingual.de}, translated_by: baseline}

models:
  baseline:
    corpora: [general]
    directions: [en>de, de>en]  # de>en translates the text; en>de is there to compare with
  improved:
    corpora: [general, back]
