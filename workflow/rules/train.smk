rule plan:
    input:
        stage(
            "plan",
            ["plan_model"],
            map(results.plan, project.config.models),
        ),
    localrule: True
    shell:
        "cat -- {input:q}"


rule train:
    input:
        stage(
            "train",
            ["plan_model", "train_model"],
            map(results.final, project.config.models),
        ),


def gpus(wildcards):
    return project.config.model(wildcards.model).train.gpus


def training_memory_mb(wildcards):
    return requests.training_memory_mb(project.config.model(wildcards.model))


TRAINING_THREADS = 16

# What a job was granted, which `--resources` may have lowered.
GRANTED = "--gpus={resources.gpu} --memory-mb={resources.mem_mb}"

# On a cluster, the plan is not made on the device that will train, and asks for no GPU.
ON_CLUSTER = workflow.remote_exec


def plan_gpus(wildcards):
    return 0 if ON_CLUSTER or workflow.non_local_exec else gpus(wildcards)


rule plan_model:
    input:
        str(results.settings("train", "{model}")),
        lambda wildcards: list(map(str, project.training_data(wildcards.model))),
        ancient(results.protected),
    output:
        str(results.plan("{model}")),
    log:
        str(results.log("plan_model", "{model}")),
    threads: TRAINING_THREADS
    resources:
        mem_mb=training_memory_mb,
        runtime=lambda wildcards: requests.minutes(project, project.corpora(wildcards.model)),
        gpu=plan_gpus,
    shell:
        command("plan_model", "model", extra=GRANTED + " --no-measure" * ON_CLUSTER)


rule train_model:
    input:
        str(results.settings("train", "{model}")),
        lambda wildcards: list(map(str, project.training_data(wildcards.model))),
        ancient(results.protected),
        str(results.plan("{model}")),
    output:
        directory(results.final("{model}")),
        str(results.metrics("{model}")),
        str(results.summary("{model}")),
    log:
        str(results.log("train_model", "{model}")),
    threads: TRAINING_THREADS
    resources:
        mem_mb=training_memory_mb,
        runtime=lambda wildcards: requests.training_minutes(project.config.model(wildcards.model)),
        gpu=gpus,
    shell:
        command("train_model", "model", extra=GRANTED)
