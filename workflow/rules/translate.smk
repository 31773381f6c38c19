rule translate:
    input:
        stage(
            "translate",
            ["translate_test"],
            project.translations(),
        ),


rule translate_test:
    input:
        str(results.settings("translate")),
        str(results.final("{model}")),
        str(results.evaluation_set("test", "{test}")),
    output:
        str(results.translation("{model}", "{test}", SOURCE, TARGET)),
    log:
        str(results.log("translate_test", "{model}", "{test}")),
    threads: 4
    resources:
        mem_mb=4000,
        runtime=120,
        gpu=gpus,
    shell:
        command("translate_test", "model", "test", extra="--gpus={resources.gpu}")
