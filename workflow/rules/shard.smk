rule shard:
    input:
        stage(
            "shard",
            ["shard_corpus"],
            [path for model in project.config.models for path in project.shards(model)],
        ),


rule shard_corpus:
    input:
        str(results.settings("shard")),
        str(results.vocab("{vocab}")),
        str(results.kept("{corpus}")),
        str(results.stats("{corpus}")),
    output:
        directory(results.shards("{vocab}", "{corpus}")),
    log:
        str(results.log("shard_corpus", "{vocab}", "{corpus}")),
    threads: 4
    resources:
        mem_mb=2000,
        runtime=lambda wildcards: requests.minutes(project, [wildcards.corpus]),
        gpu=0,
    shell:
        command("shard_corpus", "vocab", "corpus", extra="--threads={threads}")
