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
        paths(project.translations(scored_only=True), project.sets("test")),
        paths(map(results.summary, project.config.trained)),
    output:
        str(results.scores),
        str(results.comparison),
        str(results.findings),
    log:
        str(results.log("score_translations")),
    threads: 1
    resources:
        **needs(mem_mb=4000, runtime=60, gpu=0),
    shell:
        command("score_translations")
