rule vocab:
    input:
        stage(
            "vocab",
            ["learn_vocab"],
            map(results.vocab, project.vocabularies),
        ),


rule learn_vocab:
    input:
        str(results.settings("vocab", "{vocab}")),
        lambda wildcards: [str(results.kept(c)) for c in project.vocabularies[wildcards.vocab]],
        lambda wildcards: [str(results.stats(c)) for c in project.vocabularies[wildcards.vocab]],
    output:
        str(results.vocab("{vocab}")),
    log:
        str(results.log("learn_vocab", "{vocab}")),
    threads: 4
    resources:
        mem_mb=4000,
        runtime=lambda wildcards: requests.minutes(project, project.vocabularies[wildcards.vocab]),
        gpu=0,
    shell:
        command("learn_vocab", "vocab", extra="--threads={threads}")
