# A crawl, filtered by a model that was trained on it. See docs/filtering.md.
source: en
target: de

corpora:
  crawl: {file: data/crawl.tsv}
  sifted: {corpus: crawl, filtered_by: judge}  # add `keep: 0.7` to set the share yourself

models:
  judge:
    corpora: [crawl]
    directions: [en>de, de>en]
    train: {epochs: 3}  # few, or it would learn the bad pairs by heart
  main:
    corpora: [sifted]
