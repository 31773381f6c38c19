rule shard:
    input:
        stage(
            "shard",
            ["shard_corpus"],
            [path for model in project.plannable for path in project.shards(model)],
        ),


rule shard_corpus:
    input:
        str(results.settings("shard", "{vocab}", "{corpus}", "{pair}")),
        str(results.vocab("{vocab}")),
        str(results.kept("{corpus}")),
        str(results.stats("{corpus}")),
    output:
        directory(results.shards("{vocab}", "{corpus}", "{pair}")),
    log:
        str(results.log("shard_corpus", "{vocab}", "{corpus}", "{pair}")),
    threads: up_to(4)
    resources:
        **needs(mem_mb=2000, runtime=corpus_minutes, gpu=0),
    shell:
        command("shard_corpus", "vocab", "corpus", "pair", extra="--threads={threads}")
