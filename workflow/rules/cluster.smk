from snakemt.pipeline import slurm
from snakemt.pipeline.retries import Retries

CLUSTER = project.config.cluster
retries = Retries(results)


def on_cluster():
    """Not known yet while the rules are read."""
    return workflow.remote_exec or workflow.non_local_exec


def needs(mem_mb=2000, runtime=30, gpu=0, nodes=1):
    """A rule's resources, each a number or a function of the wildcards."""

    def value(request, wildcards):
        return request(wildcards) if callable(request) else request

    def resource(name):
        def find(wildcards, rulename):
            wanted = [value(request, wildcards) for request in (mem_mb, runtime, gpu, nodes)]
            if not on_cluster():
                return dict(zip(["mem_mb", "runtime", "gpu"], wanted)).get(name)
            growth = retries.growth((rulename, *wildcards))
            return slurm.resources(CLUSTER, *wanted, growth).get(name)

        return find

    return {name: resource(name) for name in slurm.RESOURCES}


def device_options(gpu, memory=False):
    """A job's share of the machine. Slurm tells its jobs their GPUs and memory itself."""

    def options(wildcards, resources):
        if on_cluster():
            return f"--gpus={gpu(wildcards)}"
        return f"--gpus={resources.gpu} --lease" + f" --memory-mb={resources.mem_mb}" * memory

    return options


def up_to(threads):
    return lambda wildcards: min(threads, CLUSTER.cores) if on_cluster() else threads


def threads_beside_others(most, gpu):
    """Few enough that a job for each of the GPUs can run at once."""

    def threads(wildcards):
        if on_cluster():
            return CLUSTER.cores
        total = workflow.global_resources.get("gpu")
        total = getattr(total, "value", total) or 1
        cores = workflow.resource_settings.cores or 1
        beside = total // gpu(wildcards) if gpu(wildcards) else 1
        return max(min(most * max(gpu(wildcards), 1), cores // max(beside, 1)), 1)

    return threads


def stop_cluster_jobs():
    retries.stop()
    if workflow.executor_plugin.name == "slurm":
        slurm.cancel_jobs(results, wait=False)


def take_over_slurm(executor_plugin, executor_settings, **others):
    if executor_plugin.name != "slurm":
        return
    import snakemake_executor_plugin_slurm as plugin
    from snakemake.jobs import Job

    executor_settings.jobname_prefix = slurm.job_prefix(results)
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


# The executor is first known here, and `onstart` would come too late to name its jobs.
workflow.execute = control.preceded(workflow.execute, take_over_slurm)
