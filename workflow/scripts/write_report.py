"""Write the report."""

from snakemt.pipeline.script import job
from snakemt.report.page import write_report

if __name__ == "__main__":
    with job(__doc__) as args:
        write_report(args.results)
