rule export:
    input:
        stage(
            "export",
            ["export_model"],
            project.exports,
        ),


def own_translations(wildcards):
    tests = project.evaluation.tests(wildcards.model)
    found = (results.translation(wildcards.model, name, way.label) for name, way in tests)
    return paths(found, project.sets("test", tests))


rule export_model:
    input:
        str(results.settings("export", "{model}")),
        str(results.final("{model}")),
        str(results.summary("{model}")),
        own_translations,
    output:
        directory(results.export("{model}")),
    log:
        str(results.log("export_model", "{model}")),
    threads: up_to(4)
    resources:
        **needs(mem_mb=8000, runtime=120, gpu=0),
    shell:
        command("export_model", "model")
