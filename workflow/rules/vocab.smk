rule vocab:
    input:
        stage(
            "vocab",
            ["learn_vocab"],
            [results.vocab(project.vocabularies.name(model)) for model in project.plannable],
        ),


def vocab_corpora(wildcards):
    return sorted({part.corpus for part in project.vocabularies.settings[wildcards.vocab].parts})


def parent_vocab(wildcards):
    """One from outside the config counts by its content, in the settings."""
    parent = project.vocabularies.settings[wildcards.vocab].parent
    return [path for path in paths(map(results.vocab, project.vocabularies.settings)) if path == parent]


rule learn_vocab:
    input:
        str(results.settings("vocab", "{vocab}")),
        lambda wildcards: paths(map(results.kept, vocab_corpora(wildcards))),
        lambda wildcards: paths(map(results.stats, vocab_corpora(wildcards))),
        parent_vocab,
    output:
        directory(results.vocab("{vocab}")),
    log:
        str(results.log("learn_vocab", "{vocab}")),
    threads: up_to(4)
    resources:
        **needs(
            mem_mb=4000,
            runtime=lambda wildcards: requests.minutes(project, vocab_corpora(wildcards)),
            gpu=0,
        ),
    shell:
        command("learn_vocab", "vocab", extra="--threads={threads}")
