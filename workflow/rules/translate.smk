rule translate:
    input:
        stage(
            "translate",
            ["translate_test"],
            project.translations(),
        ),


TRANSLATING = str(results.settings("translate", "{model}", "{test}", "{direction}"))


def translation_gpus(wildcards):
    return project.translation_gpus([wildcards.model])


def test_set(wildcards):
    """The user's own files count by their content, in the settings."""
    is_file = wildcards.test in project.config.translate.files
    return [] if is_file else [str(results.evaluation_set("test", wildcards.test))]


rule translate_test:
    input:
        TRANSLATING,
        lambda wildcards: paths(project.finals([wildcards.model])),
        test_set,
    output:
        str(results.decoded("{model}", "{test}", "{direction}", "{part}")),
    log:
        str(results.log("translate_test", "{model}", "{test}", "{direction}", "{part}")),
    params:
        device=device_options(translation_gpus),
    threads: threads_beside_others(4, translation_gpus)
    resources:
        **needs(mem_mb=4000, runtime=120, gpu=translation_gpus),
    shell:
        command("translate_test", "model", "test", "direction", "part", extra="{params.device}")


def decoded_parts(wildcards):
    model, test, label = wildcards.model, wildcards.test, wildcards.direction
    (source,) = (d.source for d in project.wiring.directions(model) if d.label == label)
    parts = range(requests.translation_jobs(project, test, source))
    return paths(results.decoded(model, test, label, str(part)) for part in parts)


rule join_translation:
    input:
        TRANSLATING,
        decoded_parts,
    output:
        str(results.translation("{model}", "{test}", "{direction}")),
    log:
        str(results.log("join_translation", "{model}", "{test}", "{direction}")),
    localrule: True
    threads: 1
    resources:
        **needs(mem_mb=500, runtime=30, gpu=0),
    shell:
        command("join_translation", "model", "test", "direction")


rule read_system:
    input:
        str(results.settings("system", "{system}", "{test}", "{direction}")),
        test_set,
    output:
        str(results.translation("{system}", "{test}", "{direction}")),
    log:
        str(results.log("read_system", "{system}", "{test}", "{direction}")),
    priority: 1
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30, gpu=0),
    shell:
        command("read_system", "system", "test", "direction")
