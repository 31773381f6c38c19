from snakemt.config.jobs import Bitext
from snakemt.pipeline.settings import feeding, monolingual

MADE_CHUNKS = results.made("{corpus}", "{pair}")


def fed_text(wildcards):
    corpus = wildcards.corpus
    (pair,) = (pair for pair in project.wiring.bitexts[corpus] if pair.label == wildcards.pair)
    fed = feeding(project, Bitext(corpus, pair))
    files = [str(results.kept(fed.corpus.corpus))] if fed.corpus else []
    return files + (verdicts(corpus, monolingual(fed.text), made=False) if fed.text else [])


checkpoint feed_corpus:
    input:
        str(results.settings("feed", "{corpus}", "{pair}")),
        fed_text,
    output:
        directory(MADE_CHUNKS.folder),
    log:
        str(results.log("feed_corpus", "{corpus}", "{pair}")),
    threads: 1
    resources:
        **needs(mem_mb=corpus_memory_mb, runtime=corpus_minutes, gpu=0),
    shell:
        command("feed_corpus", "corpus", "pair")


def makers(wildcards):
    return project.config.corpora[wildcards.corpus].makers


def making_gpus(wildcards):
    return project.translation_gpus(makers(wildcards))


rule make_chunk:
    input:
        str(results.settings("make", "{corpus}", "{pair}")),
        str(results.settings("judge", "{corpus}", "{pair}")),
        str(MADE_CHUNKS.folder),
        lambda wildcards: paths(project.finals(makers(wildcards))),
    output:
        str(MADE_CHUNKS.finished("{chunk}")),
        str(MADE_CHUNKS.verdicts("{chunk}")),
    log:
        str(results.log("make_chunk", "{corpus}", "{pair}", "{chunk}")),
    params:
        device=device_options(making_gpus),
    threads: threads_beside_others(4, making_gpus)
    resources:
        **needs(mem_mb=4000, runtime=120, gpu=making_gpus),
    shell:
        command("make_chunk", "corpus", "pair", "chunk", extra="{params.device}")
