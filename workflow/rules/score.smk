rule score:
    input:
        stage(
            "score",
            ["score_translations"],
            [results.scores],
        ),


rule score_translations:
    input:
        str(results.settings("score")),
        list(map(str, project.translations())),
        [str(results.evaluation_set("test", name)) for name in project.sets("test")],
        [str(results.summary(model)) for model in project.config.models],
    output:
        str(results.scores),
    log:
        str(results.log("score_translations")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("score_translations")
