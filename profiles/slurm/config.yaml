executor: slurm
jobs: 100
latency-wait: 60
show-failed-logs: true
