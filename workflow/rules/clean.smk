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
            [results.protected, *map(results.stats, project.config.read_corpora)],
        ),


CHUNKS = results.chunks("{corpus}", "{pair}")


def corpus_minutes(wildcards):
    return requests.minutes(project, [wildcards.corpus])


def corpus_memory_mb(wildcards):
    return requests.memory_mb(project, [wildcards.corpus])


checkpoint split_corpus:
    input:
        str(results.settings("read", "{corpus}", "{pair}")),
        lambda wildcards: user_files(project.config.corpora[wildcards.corpus]),
    output:
        directory(CHUNKS.folder),
    log:
        str(results.log("split_corpus", "{corpus}", "{pair}")),
    threads: up_to(2)
    resources:
        **needs(mem_mb=2000, runtime=corpus_minutes, gpu=0),
    shell:
        command("split_corpus", "corpus", "pair")


rule profile_corpus:
    input:
        str(results.settings("clean", "{corpus}", "{pair}")),
        str(CHUNKS.folder),
    output:
        directory(CHUNKS.profile),
    log:
        str(results.log("profile_corpus", "{corpus}", "{pair}")),
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30, gpu=0),
    shell:
        command("profile_corpus", "corpus", "pair")


rule clean_chunk:
    input:
        str(CHUNKS.profile),
        str(CHUNKS.folder),
    output:
        str(CHUNKS.verdicts("{chunk}")),
    log:
        str(results.log("clean_chunk", "{corpus}", "{pair}", "{chunk}")),
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30, gpu=0),
    shell:
        command("clean_chunk", "corpus", "pair", "chunk")


def verdicts(corpus, pair, made):
    """Of every chunk, once the checkpoint has told how many there are."""
    (checkpoints.feed_corpus if made else checkpoints.split_corpus).get(corpus=corpus, pair=pair.label)
    chunks = (results.made if made else results.chunks)(corpus, pair.label)
    return paths(map(chunks.verdicts, chunks.names()))


def verdicts_of_pair(number):
    """A function per pair, so that Snakemake sees all their checkpoints at once."""

    def inputs(wildcards):
        corpus = wildcards.corpus
        pairs = project.wiring.bitexts[corpus][number : number + 1]
        return [path for pair in pairs for path in verdicts(corpus, pair, corpus in MADE)]

    return inputs


rule gather_corpus:
    input:
        str(results.settings("gather", "{corpus}")),
        *map(verdicts_of_pair, range(max(map(len, project.wiring.bitexts.values()), default=0))),
    output:
        directory(results.kept("{corpus}")),
        directory(results.rejected("{corpus}")),
        directory(results.held_out("{corpus}")),
        str(results.stats("{corpus}")),
        str(results.audit("{corpus}")),
    log:
        str(results.log("gather_corpus", "{corpus}")),
    threads: up_to(4)
    resources:
        **needs(mem_mb=corpus_memory_mb, runtime=corpus_minutes, gpu=0),
    shell:
        command("gather_corpus", "corpus", extra="--threads={threads}")


rule read_set:
    input:
        str(results.settings("{kind}", "{name}")),
        lambda wildcards: user_files(getattr(project.config, wildcards.kind)[wildcards.name]),
    output:
        directory(results.evaluation_set("{kind}", "{name}")),
    wildcard_constraints:
        name=one_of([*project.config.valid, *project.config.test]),
    log:
        str(results.log("read_set", "{kind}", "{name}")),
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30, gpu=0),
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
        **needs(mem_mb=2000, runtime=30, gpu=0),
    shell:
        command("hold_out_set", "kind", "corpus")


rule protect_sets:
    input:
        str(results.settings("protect")),
        paths(project.sets("valid"), project.sets("test")),
    output:
        str(results.protected),
    log:
        str(results.log("protect_sets")),
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30, gpu=0),
    shell:
        command("protect_sets")
