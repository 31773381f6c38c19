# A teacher, and a fast student to deploy. Run the target `export`. See docs/distillation.md.
source: en
target: de

corpora:
  general: {files: {en: data/general.en, de: data/general.de}}
  taught:
    corpus: general
    text: {en: data/monolingual.en}  # optional: more sources for the teacher to translate
    translated_by: teacher

models:
  teacher:
    corpora: [general]
  student:
    corpora: [general, taught]
    preset: student

export:
  models: [student]
