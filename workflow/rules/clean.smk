rule clean:
    input:
        stage(
            "clean",
            [
                "split_corpus",
                "profile_corpus",
                "clean_chunk",
                "gather_corpus",
                "read_set",
                "hold_out_set",
            ],
            [results.protected, *map(results.stats, project.config.corpora)],
        ),


checkpoint split_corpus:
    input:
        str(results.settings("read", "{corpus}")),
        lambda wildcards: user_files(project.config.corpora[wildcards.corpus]),
    output:
        directory(results.chunks("{corpus}")),
    log:
        str(results.log("split_corpus", "{corpus}")),
    threads: 2
    resources:
        mem_mb=2000,
        runtime=lambda wildcards: requests.minutes(project, [wildcards.corpus]),
        gpu=0,
    shell:
        command("split_corpus", "corpus")


rule profile_corpus:
    input:
        str(results.settings("clean", "{corpus}")),
        str(results.chunks("{corpus}")),
    output:
        directory(results.profile("{corpus}")),
    log:
        str(results.log("profile_corpus", "{corpus}")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("profile_corpus", "corpus")


rule clean_chunk:
    input:
        str(results.profile("{corpus}")),
        str(results.chunks("{corpus}")),
    output:
        str(results.verdicts("{corpus}", "{chunk}")),
    log:
        str(results.log("clean_chunk", "{corpus}", "{chunk}")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("clean_chunk", "corpus", "chunk")


def verdicts(wildcards):
    corpus = wildcards.corpus
    checkpoints.split_corpus.get(corpus=corpus)
    return [str(results.verdicts(corpus, chunk)) for chunk in results.chunk_names(corpus)]


rule gather_corpus:
    input:
        verdicts,
    output:
        directory(results.kept("{corpus}")),
        directory(results.rejected("{corpus}")),
        directory(results.held_out("{corpus}")),
        str(results.stats("{corpus}")),
        str(results.audit("{corpus}")),
    log:
        str(results.log("gather_corpus", "{corpus}")),
    threads: 4
    resources:
        mem_mb=lambda wildcards: requests.memory_mb(project, [wildcards.corpus]),
        runtime=lambda wildcards: requests.minutes(project, [wildcards.corpus]),
        gpu=0,
    shell:
        command("gather_corpus", "corpus", extra="--threads={threads}")


rule read_set:
    input:
        str(results.settings("{kind}", "{name}")),
        lambda wildcards: user_files(project.given(wildcards.kind)[wildcards.name]),
    output:
        directory(results.evaluation_set("{kind}", "{name}")),
    wildcard_constraints:
        name=one_of([*project.config.valid, *project.config.test]),
    log:
        str(results.log("read_set", "{kind}", "{name}")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("read_set", "kind", "name")


rule hold_out_set:
    input:
        str(results.held_out("{corpus}")),
    output:
        directory(results.evaluation_set("{kind}", HELD_OUT_PREFIX + "{corpus}")),
    log:
        str(results.log("hold_out_set", "{kind}", "{corpus}")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("hold_out_set", "kind", "corpus")


rule protect_sets:
    input:
        str(results.settings("protect")),
        [str(results.evaluation_set("valid", name)) for name in project.sets("valid")],
        [str(results.evaluation_set("test", name)) for name in project.sets("test")],
    output:
        str(results.protected),
    log:
        str(results.log("protect_sets")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("protect_sets")
