rule report:
    input:
        stage(
            "report",
            ["write_report"],
            [results.report],
        ),


rule write_report:
    input:
        str(results.settings("report")),
        str(results.scores),
        [str(results.audit(corpus)) for corpus in project.config.corpora],
        [str(results.metrics(model)) for model in project.config.models],
    output:
        str(results.report),
    log:
        str(results.log("write_report")),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    shell:
        command("write_report")
