rule report:
    input:
        stage(
            "report",
            ["write_report"],
            [results.report, *project.translations()],
        ),


rule write_report:
    input:
        str(results.settings("report")),
        str(results.scores),
        paths([results.comparison, results.findings]),
        paths(map(results.audit, project.config.corpora)),
        paths(map(results.metrics, project.config.trained)),
    output:
        str(results.report),
    log:
        str(results.log("write_report")),
    threads: 1
    resources:
        **needs(mem_mb=2000, runtime=30, gpu=0),
    shell:
        command("write_report")
