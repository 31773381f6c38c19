from snakemt.pipeline import slurm
from snakemt.pipeline.retries import Retries

ON_CLUSTER = workflow.remote_exec or workflow.non_local_exec
CLUSTER = project.config.cluster
retries = Retries(results)


def needs(mem_mb=2000, runtime=30, gpu=0, nodes=1):
    """A rule's resources, each a number or a function of the wildcards."""

    def value(request, wildcards):
        return request(wildcards) if callable(request) else request

    if not ON_CLUSTER:
        return {"mem_mb": mem_mb, "runtime": runtime, "gpu": gpu}

    def resource(name):
        def find(wildcards, rulename):
            wanted = (value(request, wildcards) for request in (mem_mb, runtime, gpu, nodes))
            growth = retries.growth((rulename, *wildcards))
            return slurm.resources(CLUSTER, *wanted, growth).get(name)

        return find

    return {name: resource(name) for name in slurm.RESOURCES}


def granted(gpu):
    """Rule parameters for the GPUs that a job may use. `--resources` lowers only a local job's."""
    return {"gpus": lambda wildcards, resources: gpu(wildcards) if ON_CLUSTER else resources.gpu}


GPUS = "--gpus={params.gpus}" + " --lease" * (not ON_CLUSTER)


def threads_beside_others(most, gpu):
    """Few enough that a job for each of the GPUs can run at once."""

    def threads(wildcards):
        if ON_CLUSTER:
            return CLUSTER.cores
        total = workflow.global_resources.get("gpu")
        total = getattr(total, "value", total) or 1
        beside = total // gpu(wildcards) if gpu(wildcards) else 1
        return max(min(most * max(gpu(wildcards), 1), workflow.cores // max(beside, 1)), 1)

    return threads


def stop_cluster_jobs():
    retries.stop()
    if USES_SLURM:
        slurm.cancel_jobs(results, wait=False)


USES_SLURM = workflow.is_main_process and hasattr(workflow.executor_settings, "jobname_prefix")
if USES_SLURM and not workflow.output_settings.dryrun:
    import snakemake_executor_plugin_slurm as plugin
    from snakemake.jobs import Job

    workflow.executor_settings.jobname_prefix = slurm.job_prefix(results)
    slurm.cancel_jobs(results, wait=True)

    # Snakemake's own retries are counted, and blind to the cause of a failure.
    def restart_times(job):
        model = job.wildcards.model if job.rule.name == "train_model" else None
        again = job.log and retries.again((job.rule.name, *job.wildcards), Path(job.log[0]), model)
        return job.attempt if again else 0

    # The plugin would wait for ever for a pre-empted job that Slurm does not requeue.
    async def query_job_status(*arguments, query=plugin.query_job_status):
        states, seconds = await query(*arguments)
        retries.states |= states or {}
        ended = {job: "FAILED" for job, state in (states or {}).items() if state == "PREEMPTED"}
        return states and states | ended, seconds

    Job.restart_times, plugin.query_job_status = property(restart_times), query_job_status
