"""Run one daskbio command on workers that SLURM starts. See ../README.md."""

import subprocess
import sys

import click
from dask_jobqueue import SLURMCluster
from distributed import Security


@click.command()
@click.option("--interface", required=True, help="Network that joins the nodes, such as ib0.")
@click.option("--jobs", default=2, help="SLURM jobs; each is one worker.")
@click.option("--cores", default=8, help="Cores of each job.")
@click.option("--memory", default="16GB", help="Memory of each job.")
@click.option("--walltime", default="04:00:00")
@click.option("--queue", help="Partition.")
@click.option("--account")
@click.argument("arguments", nargs=-1, required=True)
def main(jobs: int, arguments: tuple[str, ...], **job: object) -> None:
    """Start the workers, run `daskbio ARGUMENTS` on them, and stop them. Put -- first."""
    security = Security()
    if not security.require_encryption:
        raise click.UsageError("Start this through `deploy/tls.sh run`, which gives it TLS.")
    with SLURMCluster(
        **job,
        job_name="daskbio",
        processes=1,
        security=security,
        protocol="tls",
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    ) as cluster:
        cluster.scale(jobs=jobs)
        command = [sys.executable, "-m", "daskbio", *arguments]
        status = subprocess.call([*command, "--scheduler", cluster.scheduler_address])
    sys.exit(status)


if __name__ == "__main__":
    main()
