# The partition, the account, the GPU type and the limits are under `cluster` in your own config.
executor: slurm
jobs: 100
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
# The workflow submits a pre-empted job anew; Slurm must not also requeue it.
slurm-no-requeue: true
