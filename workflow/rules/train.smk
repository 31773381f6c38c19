rule plan:
    input:
        stage(
            "plan",
            ["plan_model"],
            map(results.plan, project.plannable),
        ),
    params:
        waiting=closing.unplanned(project),
    localrule: True
    shell:
        "cat -- {input:q} /dev/null; echo {params.waiting:q}"


rule train:
    input:
        stage(
            "train",
            ["plan_model", "train_model"],
            map(results.final, project.config.trained),
        ),


def training(wildcards):
    return project.config.model(wildcards.model).train


def training_gpus(wildcards):
    return training(wildcards).gpus


def plan_gpus(wildcards):
    """On a cluster, the plan is not made on the device that will train."""
    return 0 if on_cluster() else training_gpus(wildcards)


def training_threads(wildcards):
    train = training(wildcards)
    on_one_node = max(train.gpus, train.processes) // train.nodes if on_cluster() else 1
    return on_one_node * threads_beside_others(16, training_gpus)(wildcards)


def training_memory_mb(wildcards):
    return requests.training_memory_mb(project, wildcards.model)


def of_parent(place):
    return lambda wildcards: paths(map(place, project.config.ancestors(wildcards.model)[:1]))


rule plan_model:
    input:
        str(results.settings("train", "{model}")),
        lambda wildcards: paths(project.training_data(wildcards.model)),
        ancient(results.protected),
        of_parent(results.plan),
    output:
        str(results.plan("{model}")),
    log:
        str(results.log("plan_model", "{model}")),
    params:
        device=device_options(plan_gpus, memory=True),
        measure=lambda wildcards, resources: "--no-measure" * on_cluster(),
    threads: lambda wildcards: 1 if on_cluster() else training_threads(wildcards)
    resources:
        **needs(
            mem_mb=training_memory_mb,
            runtime=lambda wildcards: requests.minutes(project, project.corpora(wildcards.model)),
            gpu=plan_gpus,
        ),
    shell:
        command("plan_model", "model", extra="{params.device} {params.measure}")


rule train_model:
    input:
        str(results.settings("train", "{model}")),
        lambda wildcards: paths(project.training_data(wildcards.model)),
        ancient(results.protected),
        str(results.plan("{model}")),
        of_parent(results.final),
    output:
        directory(results.final("{model}")),
        str(results.metrics("{model}")),
        str(results.summary("{model}")),
    log:
        str(results.log("train_model", "{model}")),
    params:
        device=device_options(training_gpus, memory=True),
    threads: training_threads
    resources:
        **needs(
            mem_mb=training_memory_mb,
            runtime=lambda wildcards: requests.training_minutes(project, wildcards.model),
            gpu=training_gpus,
            nodes=lambda wildcards: training(wildcards).nodes,
        ),
    shell:
        command("train_model", "model", extra="{params.device}")
